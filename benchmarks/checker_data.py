"""What the shipped checkers are trained on, as rows for `derec train-checker`.

Of the sets that are reported on, only the part to choose on is here. The sets are sampled, since two cores read
little more than a million tokens an hour.
"""

import json
import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from answer_sets import RECENT, REPLIES, answer_lines, digest, infotabs, lines_of
from labelled_sets import Case, LabelledSet, fm2, is_in_part, read_jsonl
from sklearn.feature_extraction.text import TfidfVectorizer

from derec_pipeline.inference.batching import chunks
from derec_pipeline.inference.embedder import Embedder
from derec_pipeline.inference.presets import DEFAULT_EMBEDDER

sys.path.append(str(Path(__file__).resolve().parents[1] / "dataset_scripts"))
from written_answers import FOLDER, Answer, Source, read_sources

Row = dict[str, Any]

RAGTRUTH = ("ragtruth-qa", "ragtruth-summary", "ragtruth-data2txt")
_SPAN_KEYS = ("unsupported_spans", "contradicted_spans", "no_claim_spans")
_YES_OR_NO = re.compile(
    r"\W*(?:(?:yes|no|true|false)\b|(?:ja|nein|sí|oui|non|sim|não|[^\0-ɏ]{1,5})[,.!，。、।])", re.IGNORECASE
)
_UNSPACED = re.compile(r"[ぁ-鿿]")
_BARE_WORDS = 5
_SHORT_SOURCE_WORDS = 80
_MOST_JOINED, _MOST_JOINED_WORDS = 4, 170
_SHINGLE_WORDS = 12
_NEAR_SENTENCES = 7
_FIRST_RECORDS = 1_200
_LATER_ROUNDS = ("second-", "third-", "fourth-", "fifth-", "sixth-", "seventh-")


def stages(data: Path) -> list[list[Row]]:
    """A quarter, another quarter, the other half with the third round of written answers, and the fourth round."""
    first = list(read_sources(file for file in FOLDER.glob("*.txt") if not file.name.startswith(_LATER_ROUNDS)))
    second, third, fourth = map(_round, _LATER_ROUNDS[:3])
    written = [*written_rows(first[::2], views=[0]), *written_rows([*first[1::2], *second])]
    public = [row for row in (*ragtruth_rows(data), *claim_rows(data)) if not _is_for_validation(row)]
    rows = [*written, *off_subject_rows([*first, *second], 330), *summary_rows(data, 0), *public]
    *early, last = ([row for row in rows if _hash(row)[2] % 4 in quarters] for quarters in ([0], [1], [2, 3]))
    signs = [source for source in second if source.name.startswith(("second-signs", "second-standing"))]
    written = [*written_rows([*fourth, *third, *signs]), *written_rows(first[::2], views=[1])]
    public = [row for row in (*ragtruth_rows(data), *look_alike_rows(data)) if not _is_for_validation(row)]
    return [*early, [*last, *2 * list(written_rows(third))], [*written, *summary_rows(data, 1), *public]]


def _round(prefix: str) -> list[Source]:
    return list(read_sources(FOLDER.glob(f"{prefix}*.txt")))


def multilingual_stages(data: Path) -> list[list[Row]]:
    """Each has written answers in other languages, beside a part of what the default is trained on."""
    first, second, third, fourth = (language_sources(f"{name}-*.txt") for name in ("??", "second", "third", "fourth"))
    english = stages(data)
    answers = [row for row in flat(answer_lines(data, "ragtruth-qa", "choose")) if not _is_for_validation(row)]
    fifth, sixth, seventh = map(_round, _LATER_ROUNDS[3:])
    return [
        [*written_rows(second), *written_rows(first, views=[1]), *written_rows(fifth, views=[0]), *answers],
        [*english[0], *english[1], *written_rows(first, views=[0]), *off_subject_rows(first, 120)],
        [*written_rows([*third, *sixth]), *written_rows(fifth, views=[1]), *english[3][::2]],
        [*written_rows(fourth), *written_rows([*seventh[::2], *first[::4]], views=[0]), *english[3][1::16]],
    ]


def multilingual_validation_rows(data: Path) -> list[Row]:
    """Written answers in other languages, each right or wrong, and a third of the English validation texts."""
    sources = language_sources("*.txt", for_validation=True)
    answers = [(source, answer) for source in sources for answer in source.answers][::2]
    written = [
        answer.form(range(n % 2)) | {"documents": source.documents} for n, (source, answer) in enumerate(answers)
    ]
    return [*written, *validation_rows(data)[::3]]


def language_sources(pattern: str, for_validation: bool = False) -> list[Source]:
    """Written answers in other languages. A tenth of their sources are kept for validation."""
    sources = read_sources((FOLDER / "languages").glob(pattern))
    return [source for source in sources if (digest(source.documents)[1] % 10 == 0) == for_validation]


def validation_rows(data: Path) -> list[Row]:
    """No stage is trained on these. The probabilities are fitted on them."""
    public = [row for row in (*ragtruth_rows(data), *claim_rows(data)) if _is_for_validation(row)]
    recent = sorted(flat(answer_lines(data, RECENT, "choose")), key=digest)
    sample = [row for side in (False, True) for row in [own for own in recent if own["supported"] == side][:30]]
    return [*public, *flat(answer_lines(data, REPLIES, "choose")), *sample]


def _is_for_validation(row: Row) -> bool:
    return _hash(row)[1] % 5 == 0


def _hash(row: Row) -> bytes:
    """The same for rows about one document."""
    return digest(row.get("group") or row["documents"])


def written_rows(sources: Sequence[Source], views: Sequence[int] = (0, 1)) -> Iterator[Row]:
    """With two views, each of an answer's choices is seen once on its right side and once on its wrong one.

    Answers to a long source are joined into one text, which spares reading the source again for each.
    """
    for source in sources:
        generator = random.Random(source.name)
        first = {own: {n for n in range(own.choices) if generator.random() < 0.5} for own in source.answers}
        second = {own: set(range(own.choices)) - wrong for own, wrong in first.items()}
        for view, wrong in enumerate((first, second)):
            for group in _groups(source, generator):
                if view in views:
                    yield _joined([own.form(wrong[own]) for own in group]) | {"documents": source.documents}


def off_subject_rows(sources: Sequence[Source], count: int) -> Iterator[Row]:
    """Right answers beside another source's documents, which support none of their claims."""
    generator = random.Random(0)
    short = [source for source in sources if _words(source.documents) < 2 * _SHORT_SOURCE_WORDS]
    for source in generator.sample(list(sources), count):
        genre = source.name.rpartition("-")[0]
        other = generator.choice([own for own in short if not own.name.startswith(genre)])
        form = generator.choice(source.answers).form()
        edges = [0, *(edge for span in form["no_claim_spans"] for edge in span), len(form["text"])]
        claims = [span for span in chunks(edges, 2) if any(map(str.isalpha, form["text"][slice(*span)]))]
        if claims and not _needs_its_question(form["text"]):
            yield form | {
                "documents": other.documents,
                "question": None,
                "supported": False,
                "unsupported_spans": claims,
            }


def _groups(source: Source, generator: random.Random) -> list[list[Answer]]:
    room = min(_MOST_JOINED_WORDS, _words(source.documents))
    groups: list[list[Answer]] = []
    for answer in generator.sample(source.answers, len(source.answers)):
        text = answer.form()["text"]
        goes_first = room < _SHORT_SOURCE_WORDS or (answer.question and _needs_its_question(text))
        joined = ((own, [text, *(other.form()["text"] for other in own)]) for own in groups)
        open_groups = [own for own, texts in joined if len(texts) <= _MOST_JOINED and _words(texts) <= room]
        if open_groups and not goes_first:
            open_groups[0].append(answer)
        else:
            groups.append([answer])
    return groups


def _joined(rows: Sequence[Row]) -> Row:
    questions = dict.fromkeys(row["question"] for row in rows if row.get("question"))
    is_supported = all(row["supported"] for row in rows)
    joined: Row = {"question": " ".join(questions) or None, "text": "", "supported": is_supported}
    for row in rows:
        start = len(joined["text"])
        joined["text"] += row["text"] + "\n\n"
        for key in _SPAN_KEYS:
            if key in row:
                joined.setdefault(key, []).extend([start + first, start + last] for first, last in row[key])
    return joined


def _words(value: object) -> int:
    """Two characters of Chinese or Japanese count as one."""
    return len(str(value).split()) + len(_UNSPACED.findall(str(value))) // 2


def _needs_its_question(text: str) -> bool:
    return _words(text) <= _BARE_WORDS or bool(_YES_OR_NO.match(text))


def ragtruth_rows(data: Path) -> list[Row]:
    return flat(line for name in RAGTRUTH for line in answer_lines(data, name, "choose"))


def flat(lines: Iterable[Row]) -> list[Row]:
    rows = []
    for line in lines:
        documents = [own if isinstance(own, str) else {"record": own} for own in line["documents"]]
        rows += [{"documents": documents, "question": line.get("question"), **text} for text in line["texts"]]
    return rows


def summary_rows(data: Path, sample: int) -> list[Row]:
    """The nth samples of the sets of summaries and of long claims, without any article that a reported set has."""
    reported = [data / f"grounding/{name}.jsonl.gz" for name in ("aggrefact", "ragtruth-summary")]
    taken = {shingle for path in reported for line in lines_of(path) for shingle in _shingles(line["documents"])}
    edits = [
        {"documents": [line["document"]], "texts": line["summaries"]}
        for line in lines_of(data / "summedits/summedits.jsonl.gz")
    ]
    samples = [
        (lines_of(data / "marked/defacto.jsonl.gz"), 220, 300),
        (lines_of(data / "marked/bump.jsonl.gz"), 520, 100),
        (lines_of(data / "marked/cg2c.jsonl.gz"), 170, 440),
        (edits, 380, 160),
    ]
    rows: list[Row] = []
    for lines, most_words, count in samples:
        short = (line for line in lines if _words(line["documents"]) <= most_words)
        own = sorted(flat(line for line in short if taken.isdisjoint(_shingles(line["documents"]))), key=digest)
        for side in (True, False):
            alike: list[Row] = [row | {"no_claim_spans": []} for row in own if row["supported"] == side]
            rows += alike[sample * count // 2 :][: count // 2]
    return rows


def _shingles(documents: object) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"[a-z]+", " ".join(documents).lower())  # type: ignore[arg-type]
    return (tuple(words[at : at + _SHINGLE_WORDS]) for at in range(len(words) - _SHINGLE_WORDS))


def claim_rows(data: Path) -> list[Row]:
    """Lone claims. Their evidence is their gold sentences, among the sentences that share most words with them."""
    rows = [*map(_about_record, infotabs(data, "choose", _FIRST_RECORDS)), *_fm2_rows(fm2(data), _similarities, 4)]
    for row in read_jsonl(data / "wice/dev.jsonl"):
        if is_in_part(row["meta"]["claim_title"], "choose"):
            gold = {number for numbers in row["supporting_sentences"] for number in numbers}
            near = np.argsort(-_similarities([row["claim"]], row["evidence"])[0])[:4]
            page = "\n\n".join(row["evidence"][number] for number in sorted({0, *gold, *near}))
            is_supported = row["label"] == "supported"
            rows.append({"text": row["claim"], "documents": [page], "supported": is_supported})
    return [row | {"no_claim_spans": []} for row in rows]


def look_alike_rows(data: Path) -> list[Row]:
    """Lone claims beside their own evidence, and beside what is most like it but about another subject."""
    claims = infotabs(data, "choose", _FIRST_RECORDS + 900)[_FIRST_RECORDS:]
    rows = [*map(_about_record, claims), *_fm2_rows(fm2(data), _cosines, 1)]
    records = [json.dumps(claim["record"]) for claim in claims]
    for claim, cosines in zip(claims, _cosines(records[:250], records), strict=False):
        other = next(claims[n] for n in np.argsort(-cosines) if claims[n]["table"] != claim["table"])
        rows.append(_about_record(other | {"claim": claim["claim"], "label": "not-enough-evidence"}))
    return [row | {"no_claim_spans": []} for row in rows]


def _about_record(claim: Row) -> Row:
    return {"text": claim["claim"], "label": claim["label"], "documents": [{"record": claim["record"]}]}


def _fm2_rows(articles: LabelledSet, nearness: Callable[[list[str], list[str]], Any], every: int) -> Iterator[Row]:
    """Every nth claim comes a second time, with only other articles' sentences."""
    cases = [case for case in articles.cases if is_in_part(case.group, "choose")]
    own = [article for article in articles.documents if is_in_part(article["title"], "choose")]
    sentences = [(article["title"], line) for article in own for line in article["text"].split("\n\n")]
    similarities = nearness([case.claim for case in cases], [" ".join(pair) for pair in sentences])
    for number, (case, row) in enumerate(zip(cases, similarities, strict=True)):
        ranked = [sentences[position] for position in np.argsort(-row)[:400]]
        gold = [(case.group, line) for line in case.gold]
        yield _claim(case, case.label, _as_articles(list(dict.fromkeys(gold + ranked))[:_NEAR_SENTENCES]))
        if number % every == 0:
            others = [pair for pair in ranked if pair[0] != case.group][:_NEAR_SENTENCES]
            yield _claim(case, "not-enough-evidence", _as_articles(others))


def _as_articles(sentences: Sequence[tuple[str, str]]) -> list[Row]:
    titles = dict.fromkeys(title for title, _ in sorted(sentences, key=digest))
    return [{"title": t, "text": "\n\n".join(sorted(line for own, line in sentences if own == t))} for t in titles]


def _similarities(claims: Sequence[str], sentences: Sequence[str]) -> np.ndarray:
    words = TfidfVectorizer().fit(sentences)
    similarities: np.ndarray = (words.transform(claims) @ words.transform(sentences).T).toarray()
    return similarities


def _cosines(claims: list[str], sentences: list[str]) -> np.ndarray:
    embedder = Embedder(DEFAULT_EMBEDDER)
    cosines: np.ndarray = embedder.embed_claims(claims) @ embedder.embed_passages(sentences).T
    return cosines


def _claim(case: Case, label: str, documents: Sequence[object]) -> Row:
    return {"text": case.claim, "label": label, "documents": documents, "group": case.group}
