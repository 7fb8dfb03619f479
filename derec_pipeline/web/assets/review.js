// An editor's judgements: for a sentence's number, its correction and its note.

const TONES = ["no", "other", "look", "yes", "none"]; // the worst first

const fieldsOf = (card) => [card.querySelector("select"), card.querySelector("textarea")];

export function judgementIn(results, number) {
  const [select, note] = fieldsOf(results.querySelector(`#card-${number}`));
  return { correction: select.value, note: note.value };
}

/** Put the judgements into their fields, and mark the draft and count its totals by them. */
export function showJudgements(results, judgements) {
  const totals = new Map();
  for (const sentence of results.querySelectorAll(".sentence")) {
    const { number, verdict, tone } = sentence.dataset;
    const card = results.querySelector(`#card-${number}`);
    const [select, note] = fieldsOf(card);
    if (judgements[number] && note.value !== judgements[number].note) note.value = judgements[number].note;
    if (judgements[number]) select.value = judgements[number].correction;

    const shown = select.value ? select.selectedOptions[0].dataset.tone : tone;
    const standing = select.value || verdict;
    sentence.classList.remove(...TONES);
    sentence.classList.add(shown);
    for (const part of [sentence, card]) part.classList.toggle("corrected", Boolean(select.value || note.value));
    card.querySelector("article").className = select.value ? `${shown} overruled` : tone;
    sentence.title = card.querySelector(`#verdict-${number}`).textContent = standing;
    totals.set(standing, { tone: shown, count: (totals.get(standing)?.count ?? 0) + 1 });
  }
  const worstFirst = [...totals].sort(([, a], [, b]) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  results.querySelector(".counts").replaceChildren(
    ...worstFirst.flatMap(([standing, { tone, count }]) => [
      Object.assign(document.createElement("span"), { className: `badge ${tone}`, textContent: `${count} ${standing}` }),
      " ",
    ]),
  );
}

/** The next sentence that needs a look and has no verdict of the editor's, after the one that is chosen. */
export function nextToCheck(results) {
  const sentences = [...results.querySelectorAll(".sentence")];
  const after = sentences.findIndex((sentence) => sentence.control.checked) + 1;
  const isOpen = ({ dataset }) =>
    !["yes", "none"].includes(dataset.tone) && !results.querySelector(`#card-${dataset.number} select`).value;
  return [...sentences.slice(after), ...sentences.slice(0, after)].find(isOpen);
}

/**
 * Whether a review is of the same input as the earlier one, edited or not: it has the same name, and most sentences of
 * the shorter are much as in the other. A sheet that is uploaded with judgements of its own is another input.
 */
export function isEditOf(earlier, review) {
  const [before, now] = [earlier, review].map(({ files }) => files.file[0]);
  if (before?.name !== now?.name) return false;
  if (review.bringsJudgements && before?.lastModified !== now?.lastModified) return false;
  const wordsOf = ({ claim }) => new Set(claim.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu));
  const [shorter, longer] = [earlier, review].map(({ kept }) => kept.results.map(wordsOf)).sort((a, b) => a.length - b.length);
  const alike = shorter.filter((words) => longer.some((others) => shareMost(words, others)));
  return alike.length > shorter.length / 2;
}

function shareMost(words, others) {
  const shared = [...words].filter((word) => others.has(word)).length;
  return shared > (words.size + others.size - shared) / 2;
}

/** The earlier judgements of the sentences that are still there, by their new numbers. */
export function carriedOver(earlier, review) {
  const judgements = {};
  for (const [number, judgement] of Object.entries(earlier.judgements)) {
    const match = placeNow(Number(number) - 1, earlier.kept, review.kept);
    if (match !== undefined) judgements[match + 1] = judgement;
  }
  return judgements;
}

/** A sentence that is repeated is told by the one before it. If that leaves any doubt, it has no place. */
function placeNow(index, earlier, now) {
  const wording = (kept, at) => kept.results[at].claim;
  const context = (kept, at) =>
    JSON.stringify([wording(kept, at), at < kept.sentences.length ? kept.results[at - 1]?.claim : null]);
  const alike = (key) =>
    [earlier, now].map((kept) => [...kept.results.keys()].filter((at) => key(kept, at) === key(earlier, index)));
  const repeats = alike(wording);
  const [was, is] = repeats.every((places) => places.length === 1) ? repeats : alike(context);
  return was.length === is.length ? is[was.indexOf(index)] : undefined;
}
