// All is kept in the visitor's browser and nowhere else. Unlike localStorage, IndexedDB holds files.
// Judgements are stored apart from their review, and a form's fields apart from its files: they change with every key.

const DATABASES = { derec: ["reviews", "judgements"], "derec-forms": ["fields", "files"] };
const MOST_KEPT = 10; // a review with judgements is kept beyond that
const FORMS_KEPT_MS = 24 * 60 * 60 * 1000;

const opened = {};
const unsaved = new Map(); // reviews that the browser has not taken, which last as long as the page

/** It tells each tab that the "reviews" have changed, or that "everything" is deleted. */
export const otherTabs = new BroadcastChannel("derec");

/** Ids sort by their time, which `parseInt` gives. */
export const newId = () => `${Date.now()}-${crypto.getRandomValues(new Uint32Array(1))}`;
export const countOf = (judgements) => Object.values(judgements).filter((own) => own.correction || own.note).length;

function databaseOf(store) {
  const [name, stores] = Object.entries(DATABASES).find(([, own]) => own.includes(store));
  return (opened[name] ??= new Promise((resolve, reject) => {
    const request = indexedDB.open(name, 1);
    request.onupgradeneeded = () => stores.forEach((own) => request.result.createObjectStore(own));
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  }));
}

/** Call a method of a store, such as "get" or "put", in a transaction of its own. */
async function ask(store, method, ...parameters) {
  const transaction = (await databaseOf(store)).transaction(store, method.startsWith("get") ? "readonly" : "readwrite");
  const request = transaction.objectStore(store)[method](...parameters);
  transaction.commit(); // at once, or a reload in the next moment would undo it
  await ended(transaction);
  return request.result;
}

// A browser may refuse all storage. Then there is nothing to read or to remove.
const read = (...request) => ask(...request).catch(() => undefined);
const removeFrom = (stores, ...request) => Promise.all(stores.map((store) => databaseOf(store).then(() => ask(store, ...request), () => {})));

function ended(transaction) {
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Of the reviews, the latest first. */
export async function ids() {
  return [...new Set([...unsaved.keys(), ...((await read("reviews", "getAllKeys")) ?? [])])].sort().reverse();
}

export const judgementsOf = async (id) => unsaved.get(id)?.judgements ?? (await read("judgements", "get", id)) ?? {};

export async function load(id) {
  const review = unsaved.get(id) ?? (await read("reviews", "get", id));
  return review ? { ...review, judgements: await judgementsOf(id) } : null;
}

export async function save(review) {
  try {
    await Promise.all([ask("reviews", "put", review, review.id), ask("judgements", "put", review.judgements, review.id)]);
  } catch (error) {
    unsaved.set(review.id, review);
    throw error;
  }
  for (const id of (await ids()).slice(MOST_KEPT)) {
    if (id !== review.id && !countOf(await judgementsOf(id))) await remove(id);
  }
  otherTabs.postMessage("reviews");
}

/** Only the changes to one sentence's are written, since another tab may have made others. */
export async function saveJudgement(review, number, changes) {
  if (unsaved.has(review.id)) return void unsaved.set(review.id, review);
  const transaction = (await databaseOf("judgements")).transaction("judgements", "readwrite");
  const store = transaction.objectStore("judgements");
  const reading = store.get(review.id);
  reading.onsuccess = () => {
    const merged = { ...review.judgements[number], ...reading.result?.[number], ...changes };
    store.put({ ...reading.result, [number]: merged }, review.id);
    transaction.commit();
  };
  await ended(transaction);
  if (reading.result) otherTabs.postMessage("reviews");
  else await save(review); // another tab has deleted it
}

export async function remove(id) {
  unsaved.delete(id);
  await removeFrom(DATABASES.derec, "delete", id);
  otherTabs.postMessage("reviews");
}

/** A form that has not been verified, or null. Forms whose tabs are long closed are deleted. */
export async function loadForm(id) {
  const [fields, files] = await Promise.all(DATABASES["derec-forms"].map((store) => read(store, "get", id)));
  await forgetForm(IDBKeyRange.upperBound(String(Date.now() - FORMS_KEPT_MS)));
  return fields && files ? { fields, files } : null;
}

/** `parts` has the form's `fields`, its `files`, or both. */
export const saveForm = (id, parts) => Promise.all(Object.entries(parts).map(([store, own]) => ask(store, "put", own, id)));
export const forgetForm = (id) => removeFrom(DATABASES["derec-forms"], "delete", id);

export async function clear() {
  await removeFrom(Object.values(DATABASES).flat(), "clear");
  otherTabs.postMessage("everything");
}
