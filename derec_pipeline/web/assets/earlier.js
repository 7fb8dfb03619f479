// The list of the reviews in this browser.

import { byId, counted, element } from "./screen.js";
import * as store from "./store.js";

const TITLE_CHARS = 60;

const titles = new Map(); // by id, so that a review is read only once
let listing = Promise.resolve();

export function titleOf({ fields, files }) {
  const text = [...fields.text.trim().replace(/\s+/g, " ")];
  return files.file[0]?.name ?? text.slice(0, TITLE_CHARS).join("") + (text.length > TITLE_CHARS ? "…" : "");
}

export const judged = (count) => `your verdict or note on ${counted(count, "sentence")}`;

/** Each listing waits for the one before it, so that the latest is the one that stays. */
export function listReviews(shownId) {
  listing = listing.then(async () => {
    const items = await Promise.all((await store.ids()).map((id) => itemFor(id, id === shownId)));
    byId("earlier").querySelector("ul").replaceChildren(...items.filter(Boolean));
    byId("earlier-count").textContent = items.length;
  });
  return listing;
}

async function itemFor(id, isShown) {
  if (!titles.has(id)) {
    const review = await store.load(id);
    if (!review) return null; // another tab has just deleted it
    titles.set(id, titleOf(review));
  }
  const count = store.countOf(await store.judgementsOf(id));
  const time = new Date(parseInt(id)).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const remarks = [time, count && judged(count), isShown && "shown below"].filter(Boolean);
  return element(
    "li",
    {},
    element("a", { href: `#${id}`, dir: "auto" }, titles.get(id)),
    element("span", { className: "hint" }, remarks.join(" · ")),
    element("button", { type: "button", value: id, ariaLabel: `Delete ${titles.get(id)}` }, "Delete"),
  );
}
