// An entry of the browser's history names a review in its address. Its state has the id under which the form is
// stored while it differs from that review's, and whether a Verify has set the review aside.

import { judged, listReviews, titleOf } from "./earlier.js";
import { BLANK, entered, fill, form, isSame, shown, toVerify } from "./form.js";
import { carriedOver, isEditOf, judgementIn, nextToCheck, showJudgements } from "./review.js";
import { byId, counted, element, on, say } from "./screen.js";
import * as store from "./store.js";

const results = byId("results");

let review = null; // { id, fields, files, html, kept, judgements }
let storedFiles = null; // of the form, if that is stored
let underWay = null;

const isSheet = () => getComputedStyle(results.querySelector("aside")).position === "fixed";
const isOutdated = () => Boolean(review) && !isSame(shown(), review);
const isSetAside = () => isOutdated() && Boolean(history.state?.isSetAside);
const showList = () => listReviews(isSetAside() ? null : review?.id);

function sayUnsaved() {
  say("This browser does not let the page store your work, so a reload will lose it: download it first.");
}

async function post(path, { fields, files } = { fields: {}, files: {} }, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  for (const [name, own] of Object.entries(files)) own.forEach((file) => body.append(name, file));
  const response = await fetch(path, { method: "POST", body, signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service did not answer: check that it is running.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const otherwise = response.status === 413 ? "The upload is too large: send less." : "The service failed: try again.";
  throw new Error(reply.detail ? reply.detail.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()) : otherwise);
}

/** A review never stands unmarked under an input that is not its own. */
function showReview() {
  byId("outdated").hidden = !isOutdated();
  byId("outdated").textContent = !review
    ? ""
    : isSetAside()
      ? `This input has no review yet. That of “${titleOf(review)}” is kept under “Your reviews”.`
      : `The form has changed. Until you press Verify, the review below is that of “${titleOf(review)}” as it was.`;
  const id = review && !isSetAside() ? review.id : "";
  if (results.dataset.id === id) return;
  results.dataset.id = id;
  results.innerHTML = id && review.html;
  showList();
  if (!id) return;
  showJudgements(results, review.judgements);
  if (!isSheet()) results.querySelector(".sentence.first").control.checked = true;
}

function notice(...content) {
  results.prepend(element("p", { className: "notice", role: "note" }, ...content));
}

/** Another tab may have the same review open. */
async function catchUp() {
  const before = review;
  const stored = before && (await store.judgementsOf(before.id));
  if (!before || before !== review) return;
  Object.assign(review.judgements, stored);
  if (results.dataset.id) showJudgements(results, review.judgements);
}

function keepForm() {
  const { fields, files } = entered();
  const parts = files === storedFiles ? { fields } : { fields, files };
  storedFiles = isSame({ fields, files }, review ?? BLANK) ? null : files;
  if (!storedFiles) return store.forgetForm(history.state.form);
  return store.saveForm(history.state.form, parts).catch(sayUnsaved);
}

/** Show what this entry of the history holds. A new tab opens the latest review. */
async function restore(event) {
  underWay?.abort();
  say("");
  const isNewTab = !history.state?.form;
  history.replaceState({ form: store.newId(), ...history.state }, "");
  const formId = history.state.form;
  const id = location.hash.slice(1) || (isNewTab && (await store.ids())[0]);
  const [found, unverified] = await Promise.all([id ? store.load(id) : null, store.loadForm(formId)]);
  if (formId !== history.state?.form) return;
  if (found) history.replaceState(history.state, "", `#${id}`);
  review = found;
  storedFiles = unverified?.files;
  const isTypedWhileLoading = !event && !isSame(entered(), BLANK);
  if (isTypedWhileLoading) keepForm();
  else fill(unverified ?? review ?? BLANK);
  showReview();
  if (!results.dataset.id && (await store.ids()).length) byId("earlier").open = true;
}

async function goTo(address, event) {
  const hadChanges = !isSame(shown(), review ?? BLANK);
  history.pushState({ form: store.newId() }, "", address);
  await restore(event);
  if (hadChanges) say("The form had changes that were not verified. Your browser's Back button returns to them.");
}

function showUnderWay(controller) {
  underWay = controller;
  byId("verify").disabled = Boolean(controller);
  byId("stop").hidden = !controller;
  byId("progress").textContent = controller ? "Checking. A long draft can take a minute." : "";
}

/** Whether or not a Verify succeeds, the review of another input is not its result. */
function setAside() {
  history.replaceState({ ...history.state, isSetAside: isOutdated() }, "");
  showReview();
}

async function verify(event) {
  event.preventDefault();
  say("");
  showUnderWay(new AbortController());
  let fresh;
  try {
    const input = await toVerify().finally(setAside);
    fresh = { id: store.newId(), ...input, ...(await (await post("page/review", input, underWay.signal)).json()) };
    await catchUp();
  } finally {
    showUnderWay(null);
  }
  const earlier = review;
  const isEdit = Boolean(earlier) && isEditOf(earlier, fresh);
  review = { ...fresh, judgements: isEdit ? carriedOver(earlier, fresh) : {} };
  const saving = [store.save(review).catch(sayUnsaved), store.forgetForm(history.state.form)];
  history.replaceState({ form: history.state.form }, "");
  history.pushState({ form: store.newId() }, "", `#${review.id}`);
  storedFiles = null;
  saving.push(keepForm());
  showReview();
  if (earlier) accountFor(earlier, isEdit);
  results.scrollIntoView();
  results.querySelector(".text :checked")?.focus({ preventScroll: true });
  await Promise.all(saving).then(showList);
}

/** Say where the earlier review's judgements are. Those of another input come only if the visitor asks for them. */
function accountFor(earlier, isEdit) {
  const carried = store.countOf(review.judgements);
  const left = store.countOf(earlier.judgements) - carried;
  if (left) notice(`Under “Your reviews”, ${judged(left)} stays with “${titleOf(earlier)}”. `, isEdit ? "" : offerToCopy(earlier));
  if (carried) notice(`Carried over from the earlier review: ${judged(carried)}. See that this still holds.`);
}

/** Only to sentences that have no judgement of their own. */
function offerToCopy(earlier) {
  const fits = ([number, own]) => store.countOf([own]) && !store.countOf([judgementIn(results, number)]);
  const fitting = () => Object.entries(carriedOver(earlier, review)).filter(fits);
  if (!fitting().length) return "";
  const offer = element("button", { type: "button" }, `Copy to ${counted(fitting().length, "sentence")} with the same words`);
  on(offer, "click", () => {
    offer.remove();
    return Promise.all(fitting().map(([number, own]) => record(number, own)));
  });
  return offer;
}

function record(number, changes) {
  review = { ...review, judgements: { ...review.judgements, [number]: { ...judgementIn(results, number), ...changes } } };
  showJudgements(results, review.judgements);
  return store.saveJudgement(review, number, changes).then(showList, sayUnsaved);
}

function judge({ target }) {
  const controls = target.closest(".controls");
  return controls && record(controls.dataset.number, { [target.name]: target.value });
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
  const content = await (await post(link.href, { fields, files: { file: review.files.file } })).blob();
  const href = URL.createObjectURL(content);
  element("a", { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function mayDelete(ids, what) {
  const count = (await Promise.all(ids.map(store.judgementsOf))).reduce((sum, own) => sum + store.countOf(own), 0);
  return !count || confirm(`This deletes ${what} from this browser, with ${judged(count)}. Go on?`);
}

async function openOrDelete(event) {
  const { target } = event;
  if (target.matches("a")) {
    event.preventDefault();
    await goTo(target.hash, event);
    results.scrollIntoView();
  } else if (target.matches("button") && (await mayDelete([target.value], "the review"))) {
    await store.remove(target.value);
    if (target.value === review?.id) {
      if (isSame(entered(), review)) fill(BLANK);
      review = null;
      await keepForm();
      showReview();
    }
    await showList();
  }
}

/** The page is emptied first, so that leaving it stores nothing. */
function leave() {
  underWay?.abort();
  review = storedFiles = null;
  fill(BLANK);
  showReview();
  location.replace(location.pathname);
}

async function deleteAll({ target }) {
  if (!(await mayDelete(await store.ids(), "every review"))) return;
  if (target.id === "log-out") await post("logout");
  await store.clear();
  leave();
}

on(form, "submit", verify);
on(form, "input", showReview);
on(form, "input", keepForm);
on(byId("stop"), "click", () => underWay?.abort());
on(byId("new"), "click", (event) => goTo(location.pathname, event));
on(byId("earlier").querySelector("ul"), "click", openOrDelete);
for (const button of document.querySelectorAll("#delete-all, #log-out")) on(button, "click", deleteAll);
on(results, "input", judge);
on(results, "change", reveal);
on(results, "click", download);
on(results, "click", goOn);
on(store.otherTabs, "message", ({ data }) => (data === "everything" ? leave() : catchUp().then(showList)));
on(window, "popstate", restore);
on(window, "pageshow", (event) => event.persisted && restore(event));
on(window, "beforeunload", () => {
  if (storedFiles) store.saveForm(history.state.form, entered()); // a duplicate of this tab stores under the same id
});
restore();
