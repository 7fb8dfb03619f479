import { carriedOver, judgementIn, nextToCheck, showJudgements } from "./review.js";
import * as store from "./store.js";

const byId = (id) => document.getElementById(id);
const [form, results, message] = ["form", "results", "message"].map(byId);

let files = { file: [], documents: [] };
let review = null; // { id, fields, files, html, kept, judgements }
let underWay = null;
let reading = Promise.resolve(); // of the files that were chosen last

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
  throw new Error(reply.detail ? reply.detail.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()) : otherwise);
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

function showReview() {
  results.innerHTML = review?.html ?? "";
  byId("clear").hidden = !review;
  if (!review) return;
  showJudgements(results, review.judgements);
  if (!isSheet()) results.querySelector(".sentence.first").control.checked = true;
}

const isSheet = () => getComputedStyle(results.querySelector("aside")).position === "fixed";

function notice(textContent) {
  results.prepend(Object.assign(document.createElement("p"), { className: "notice", role: "note", textContent }));
}

/** Another tab may have the same review open. */
async function catchUp() {
  const current = review;
  const stored = current && (await store.judgementsOf(current.id).catch(() => ({})));
  if (!current || current !== review) return;
  Object.assign(review.judgements, stored);
  showJudgements(results, review.judgements);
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
  if (review) history.replaceState(history.state, "", `#${review.id}`);
  if (review || results.firstChild) fillForm();
  form.elements.text.value = history.state?.typed ?? form.elements.text.value;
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
  await catchUp();
  const { judgements, left } = review ? carriedOver(review, fresh) : { judgements: {}, left: 0 };
  review = { ...fresh, judgements };
  history.replaceState(null, "");
  history.pushState(null, "", `#${review.id}`);
  const saving = store.save(review).catch(sayUnsaved);
  showReview();
  const sentences = (count) => `${count} sentence${count > 1 ? "s" : ""}`;
  const carried = Object.keys(judgements).length;
  if (left) notice(`Your verdicts and notes on ${sentences(left)} stay with the earlier review: Back returns to it.`);
  if (carried) notice(`Your verdicts and notes on ${sentences(carried)} are carried over: see that they still hold.`);
  results.scrollIntoView();
  results.querySelector(".text :checked")?.focus({ preventScroll: true });
  await saving;
}

function judge({ target }) {
  const controls = target.closest(".controls");
  if (!controls) return;
  review.judgements[controls.dataset.number] = judgementIn(controls);
  showJudgements(results, review.judgements);
  return store.saveJudgement(review, controls.dataset.number).catch(sayUnsaved);
}

/** On a phone, the sheet of evidence must not cover the sentence that it is about. */
function reveal({ target }) {
  if (target.name !== "chosen" || !target.closest(".text")) return;
  const sheet = results.querySelector("aside");
  sheet.scrollTop = 0;
  if (!isSheet()) return;
  const { top, bottom } = target.labels[0].getBoundingClientRect();
  scrollBy(0, Math.max(0, Math.min(top - 12, bottom + 12 - sheet.getBoundingClientRect().top)));
}

function goOn({ target }) {
  if (!target.closest(".next")) return;
  const sentence = nextToCheck(results);
  if (!sentence) throw new Error("No sentence that needs a look is left without your verdict.");
  sentence.scrollIntoView({ block: isSheet() ? "start" : "center" });
  sentence.control.click();
  sentence.control.focus({ preventScroll: true });
}

async function download(event) {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  say("");
  await catchUp();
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

/** What has been typed since the last check outlives a reload too. */
function keepTyped() {
  history.replaceState({ typed: form.elements.text.value }, "");
}

on(form, "submit", verify);
for (const input of form.querySelectorAll("input[type=file]")) on(input, "change", addFiles);
on(byId("stop"), "click", () => underWay?.abort());
on(byId("clear"), "click", startAgain);
on(message.lastElementChild, "click", () => say(""));
on(results, "input", judge);
on(results, "change", reveal);
on(results, "click", download);
on(results, "click", goOn);
on(form.elements.text, "change", keepTyped);
on(window, "beforeunload", keepTyped);
on(window, "focus", catchUp);
on(window, "popstate", restore);
restore();
