// The form. An input is what it holds: { fields, files }.

import { byId, element, on, say } from "./screen.js";

export const form = byId("form");

const untouched = form.cloneNode(true);
untouched.reset();

export const BLANK = { fields: Object.fromEntries(new FormData(untouched)), files: { file: [], documents: [] } };

let { files } = BLANK;
let reading = Promise.resolve(); // of the files that were chosen last

/** All that the form holds, with the text that a file has put aside. */
export const entered = () => ({ fields: Object.fromEntries(new FormData(form)), files });

/** What is verified is a file or the typed text, and never both. */
export function shown() {
  const input = entered();
  if (files.file.length) input.fields.text = "";
  return input;
}

export async function toVerify() {
  await reading;
  const unfinished = form.querySelector("input:invalid");
  if (!unfinished) return shown();
  unfinished.closest("details").open = true;
  unfinished.focus();
  throw new Error(`“${unfinished.labels[0].textContent.trim()}” is not a whole date: finish it, or clear it.`);
}

export function isSame(...inputs) {
  const describe = (file) => [file.name, file.size, file.lastModified];
  const [one, other] = inputs.map(({ fields, files }) => [fields, Object.values(files).map((own) => own.map(describe))]);
  return JSON.stringify(one) === JSON.stringify(other);
}

export function fill(input) {
  form.reset();
  for (const [name, value] of Object.entries(input.fields)) {
    const field = form.elements[name];
    if (field.type === "checkbox") field.checked = true;
    else field.value = value;
  }
  files = input.files;
  show();
  for (const fold of form.querySelectorAll("details.in-use")) fold.open = true;
}

function show() {
  for (const [name, own] of Object.entries(files)) {
    const items = own.map((file) => {
      const remove = element("button", { type: "button", ariaLabel: `Remove ${file.name}` }, "×");
      on(remove, "click", () => setFiles(name, own.filter((other) => other !== file)));
      return element("li", {}, file.name, remove);
    });
    byId(`${name}-upload`).querySelector("ul").replaceChildren(...items);
  }
  form.elements.text.hidden = files.file.length > 0;
  byId("in-place-of-text").hidden = !files.file.length;
  markFolds();
}

/** What is folded away still counts, so its heading says that it is there. */
function markFolds() {
  for (const fold of form.querySelectorAll("details")) {
    const isFilled = [...fold.querySelectorAll("[name]")].some((field) => field.value.trim());
    fold.classList.toggle("in-use", isFilled || Boolean(fold.querySelector("li")));
  }
}

function setFiles(name, own) {
  files = { ...files, [name]: own };
  show();
  form.dispatchEvent(new Event("input"));
}

async function addFiles({ target: input }) {
  const { name } = input.dataset;
  const chosen = [...input.files];
  input.value = "";
  if (!chosen.length) return;
  const staying = () => (input.multiple ? files[name] : []);
  const size = Object.values({ ...files, [name]: [...staying(), ...chosen] }).flat().reduce((sum, file) => sum + file.size, 0);
  const most = Number(form.dataset.mostBytes);
  if (size > most) {
    const names = chosen.map((file) => file.name).join(", ");
    throw new Error(`Too large: with ${names}, the upload comes to ${Math.ceil(size / 1e5) / 10} MB, and the limit is ${most / 1e6} MB.`);
  }
  // Copies, since a browser refuses to read a file that has been saved again, and a review must keep what it checked.
  const copying = chosen.map(async (file) => new File([await file.arrayBuffer()], file.name));
  const adding = Promise.all([reading, ...copying]).then(([, ...copies]) => setFiles(name, [...staying(), ...copies]));
  reading = adding.catch(() => {});
  say("");
  await adding;
}

for (const input of form.querySelectorAll("input[type=file]")) on(input, "change", addFiles);
on(form, "input", markFolds);
