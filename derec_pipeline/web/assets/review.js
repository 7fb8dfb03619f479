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
    const standing = select.value || verdict || "without a verdict";
    sentence.classList.remove(...TONES);
    sentence.classList.add(shown);
    sentence.classList.toggle("corrected", Boolean(select.value || note.value));
    sentence.title = card.querySelector(`#verdict-${number}`).textContent = standing;
    const badgeTone = select.value ? shown : card.querySelector("article").className;
    totals.set(standing, { tone: badgeTone, count: (totals.get(standing)?.count ?? 0) + 1 });
  }
  const worstFirst = [...totals].sort(([, a], [, b]) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  results.querySelector(".counts").replaceChildren(
    ...worstFirst.flatMap(([standing, { tone, count }]) => [
      Object.assign(document.createElement("span"), { className: `badge ${tone}`, textContent: `${count} ${standing}` }),
      " ",
    ]),
  );
}

/** When an edited draft is verified again, a sentence that is still there keeps its judgement. */
export function carriedOver(earlier, review) {
  const numbers = new Map(names(review).map((name, index) => [name, index + 1]));
  const earlierNames = names(earlier);
  const judgements = {};
  let left = 0;
  for (const [number, judgement] of Object.entries(earlier.judgements)) {
    const now = numbers.get(earlierNames[number - 1]);
    if (now) judgements[now] = judgement;
    else if (judgement.correction || judgement.note) left += 1;
  }
  return { judgements, left };
}

/** "It opened in 1932" is another claim once "it" is something else, and a repeat is told by its place. */
function names({ kept }) {
  const seen = new Map();
  return kept.results.map((result, index) => {
    const name = JSON.stringify([result.claim, kept.stand_alone[index]]);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return `${seen.get(name)} ${name}`;
  });
}
