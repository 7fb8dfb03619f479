// An editor's judgements: for a sentence's number, its correction and its note.

const TONES = ["no", "other", "look", "yes", "none"]; // the worst first

const fieldsOf = (controls) => [controls.querySelector("select"), controls.querySelector("textarea")];

export function judgementIn(controls) {
  const [select, note] = fieldsOf(controls);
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

/** When an edited draft is verified again, a sentence that is still there keeps its judgement. */
export function carriedOver(earlier, review) {
  const made = Object.entries(earlier.judgements).filter(([, own]) => own.correction || own.note);
  const [before, now] = [earlier, review].map(({ files }) => files.file.map((file) => file.lastModified).join());
  if (review.bringsJudgements && before !== now) return { judgements: {}, left: made.length };

  const free = new Map(); // for each wording, the numbers of its sentences
  review.kept.results.forEach(({ claim }, index) => free.set(claim, [...(free.get(claim) ?? []), index + 1]));
  const judgements = {};
  for (const [number, judgement] of made) {
    const { claim } = earlier.kept.results[number - 1];
    // A sentence that is repeated is told by what it means, and then by its place among the repeats.
    const repeats = free.get(claim) ?? [];
    const meaning = earlier.kept.stand_alone[number - 1];
    const alike = repeats.filter((other) => review.kept.stand_alone[other - 1] === meaning);
    const isAlike = (result, index) => result.claim === claim && earlier.kept.stand_alone[index] === meaning;
    const place = earlier.kept.results.slice(0, number - 1).filter(isAlike).length;
    const match = alike[place] ?? (repeats.length === 1 ? repeats[0] : null);
    if (match && !(judgements[match] && !alike[place])) judgements[match] = judgement;
  }
  return { judgements, left: made.length - Object.keys(judgements).length };
}
