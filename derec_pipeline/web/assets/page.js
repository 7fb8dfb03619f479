import { carriedOver, judgementIn, showJudgements } from "./review.js";
import * as store from "./store.js";

const byId = (id) => document.getElementById(id);
const [form, results, message] = ["form", "results", "message"].map(byId);

let files = { file: [], documents: [] };
let review = null; // { id, fields, files, html, kept, judgements }
let underWay = null;

function say(text) {
  message.hidden = !text;
  message.firstElementChild.textContent = text;
}

/** Whatever goes wrong is said where the visitor is looking. */
function on(target, type, handle) {
  target.addEventListener(type, async (event) => {
    try {
      await handle(event);
    } catch (error) {
      if (error.name !== "AbortError") say(error.message);
    }
  });
}

function sayUnsaved() {
  say("This browser does not let the page store the review, so a reload will lose it: download it first.");
}

async function post(path, fields, uploads, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  for (const [name, own] of Object.entries(uploads)) own.forEach((file) => body.append(name, file));
  const response = await fetch(path, { method: "POST", body, signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service did not answer: check that it is running.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const otherwise = response.status === 413 ? "The upload is too large: send less." : "The service failed: try again.";
  throw new Error(reply.detail ? reply.detail[0].toUpperCase() + reply.detail.slice(1) : otherwise);
}

function showFiles() {
  for (const [name, own] of Object.entries(files)) {
    const items = own.map((file) => {
      const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "×" });
      remove.ariaLabel = `Remove ${file.name}`;
      on(remove, "click", () => {
        files = { ...files, [name]: files[name].filter((other) => other !== file) };
        showFiles();
      });
      const item = document.createElement("li");
      item.append(file.name, remove);
      return item;
    });
    byId(`${name}-upload`).querySelector("ul").replaceChildren(...items);
  }
}

async function addFiles({ target: input }) {
  const { name } = input.dataset;
  const chosen = [...input.files];
  input.value = "";
  if (!chosen.length) return;
  const staying = input.multiple ? files[name] : [];
  const size = Object.values({ ...files, [name]: [...staying, ...chosen] }).flat().reduce((sum, file) => sum + file.size, 0);
  const most = Number(form.dataset.mostBytes);
  if (size > most) {
    const names = chosen.map((file) => file.name).join(", ");
    throw new Error(`Too large: with ${names}, the files come to ${Math.ceil(size / 1e5) / 10} MB, and the limit is ${most / 1e6} MB.`);
  }
  // Copies, since a browser refuses to read a file that has been saved again, and a review must keep what it checked.
  const copying = chosen.map(async (file) => new File([await file.arrayBuffer()], file.name));
  const adding = Promise.all([reading, ...copying]).then(([, ...copies]) => {
    files = { ...files, [name]: input.multiple ? [...files[name], ...copies] : copies };
    showFiles();
  });
  reading = adding.catch(() => {});
  say("");
  await adding;
}
let reading = Promise.resolve();

function showReview() {
  results.innerHTML = review?.html ?? "";
  byId("clear").hidden = !review;
  if (review) showJudgements(results, review.judgements);
}

function fillForm() {
  form.reset();
  files = review?.files ?? { file: [], documents: [] };
  for (const [name, value] of Object.entries(review?.fields ?? {})) {
    const field = form.elements[name];
    if (field.type === "checkbox") field.checked = true;
    else field.value = value;
    if (value) field.closest?.("details")?.setAttribute("open", "");
  }
  if (files.documents.length) byId("documents-upload").closest("details").open = true;
  showFiles();
}

async function restore() {
  review = await store.load(location.hash.slice(1)).catch(() => null);
  if (review) history.replaceState(null, "", `#${review.id}`);
  if (review || results.firstChild) fillForm();
  showReview();
}

function showUnderWay(controller) {
  underWay = controller;
  byId("verify").disabled = Boolean(controller);
  byId("stop").hidden = !controller;
  byId("progress").textContent = controller ? "Checking. A long draft can take a minute." : "";
}

async function verify(event) {
  event.preventDefault();
  say("");
  showUnderWay(new AbortController());
  let fresh;
  try {
    await reading;
    fresh = { id: String(Date.now()), fields: Object.fromEntries(new FormData(form)), files };
    Object.assign(fresh, await (await post("page/review", fresh.fields, fresh.files, underWay.signal)).json());
  } finally {
    showUnderWay(null);
  }
  const { judgements, left } = review ? carriedOver(review, fresh) : { judgements: {}, left: 0 };
  review = { ...fresh, judgements };
  history.pushState(null, "", `#${review.id}`);
  const saving = store.save(review).catch(sayUnsaved);
  showReview();
  if (left) {
    const textContent = `Corrections and notes on ${left} sentence${left > 1 ? "s" : ""} that this text lacks stay with the earlier review. Your browser's Back button returns to it.`;
    results.prepend(Object.assign(document.createElement("p"), { className: "notice", role: "note", textContent }));
  }
  results.scrollIntoView();
  await saving;
}

function judge({ target }) {
  const controls = target.closest(".controls");
  if (!controls) return;
  review.judgements[controls.dataset.number] = judgementIn(controls);
  showJudgements(results, review.judgements);
  return store.saveJudgements(review).catch(sayUnsaved);
}

/** On a phone, the sheet of evidence must not cover the sentence that it is about. */
function reveal({ target }) {
  if (target.name !== "chosen" || !target.closest(".text")) return;
  const sheet = results.querySelector("aside");
  sheet.scrollTop = 0;
  if (getComputedStyle(sheet).position !== "fixed") return;
  const { top, bottom } = target.labels[0].getBoundingClientRect();
  scrollBy(0, Math.max(0, Math.min(top - 12, bottom + 12 - sheet.getBoundingClientRect().top)));
}

async function download(event) {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  say("");
  const fields = { ...review.fields, pasted: "", kept: JSON.stringify({ ...review.kept, judgements: review.judgements }) };
  const content = await (await post(link.href, fields, { file: review.files.file })).blob();
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function startAgain() {
  const question = "This deletes every review in this browser, with your corrections and notes. Go on?";
  if ((await store.hasJudgements().catch(() => Object.keys(review.judgements).length)) && !confirm(question)) return;
  await store.clear().catch(() => {});
  history.replaceState(null, "", location.pathname);
  review = null;
  fillForm();
  showReview();
}

on(form, "submit", verify);
for (const input of form.querySelectorAll("input[type=file]")) on(input, "change", addFiles);
on(byId("stop"), "click", () => underWay?.abort());
on(byId("clear"), "click", startAgain);
on(message.lastElementChild, "click", () => say(""));
on(results, "input", judge);
on(results, "change", reveal);
on(results, "click", download);
on(window, "popstate", restore);
restore();
