// Reviews are kept in the visitor's browser and nowhere else. Unlike localStorage, IndexedDB holds files.
// A review's judgements are stored apart from it, because they change with every key that is pressed.

const MOST_KEPT = 10; // a review with judgements is kept beyond that

let opened;

function database() {
  opened ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("derec", 1);
    request.onupgradeneeded = () => ["reviews", "judgements"].forEach((name) => request.result.createObjectStore(name));
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return opened;
}

async function inStore(name, mode, use) {
  const transaction = (await database()).transaction(name, mode);
  const request = use(transaction.objectStore(name));
  transaction.commit(); // at once, or a reload in the next moment would undo it
  await ended(transaction);
  return request.result;
}

function ended(transaction) {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

const ids = () => inStore("reviews", "readonly", (store) => store.getAllKeys());
export const judgementsOf = async (id) => (await inStore("judgements", "readonly", (store) => store.get(id))) ?? {};

/** The review with this id, or without an id the latest. */
export async function load(id) {
  id ||= (await ids()).at(-1);
  const review = id && (await inStore("reviews", "readonly", (store) => store.get(id)));
  return review && { ...review, judgements: await judgementsOf(id) };
}

export async function save(review) {
  await Promise.all([
    inStore("reviews", "readwrite", (store) => store.put(review, review.id)),
    inStore("judgements", "readwrite", (store) => store.put(review.judgements, review.id)),
  ]);
  for (const id of (await ids()).slice(0, -MOST_KEPT)) {
    if (!Object.keys(await judgementsOf(id)).length) {
      await Promise.all(["reviews", "judgements"].map((name) => inStore(name, "readwrite", (store) => store.delete(id))));
    }
  }
}

/** Only this sentence's is written, since another tab may have judged others. */
export async function saveJudgement(review, number) {
  const transaction = (await database()).transaction("judgements", "readwrite");
  const store = transaction.objectStore("judgements");
  const reading = store.get(review.id);
  reading.onsuccess = () => {
    store.put({ ...reading.result, [number]: review.judgements[number] }, review.id);
    transaction.commit();
  };
  await ended(transaction);
  if (!reading.result) await save(review); // another tab has deleted it
}

export async function hasJudgements() {
  return (await inStore("judgements", "readonly", (store) => store.getAll())).some((own) => Object.keys(own).length);
}

export function clear() {
  return Promise.all(["reviews", "judgements"].map((name) => inStore(name, "readwrite", (store) => store.clear())));
}
