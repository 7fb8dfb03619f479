"""Labels as people type them, what they mean to a model, and a split that keeps their shares."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..inference.errors import InputError, require_text
from ..inference.labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED, are_two_class_names, nli_label, two_class_label
from ..inference.sentences import unwrap
from ..storage import digest
from .records import SPLITS, TEST, TRAIN, VALIDATION

MAX_LABELS = 100
_MAX_LABEL_CHARS = 200
_TRUTH = {
    **dict.fromkeys(["true", "yes", "correct"], 1.0),
    "mostly-true": 0.75,
    **dict.fromkeys(["half", "half-true", "mixed", "mixture", "disputed", "partially-supported"], 0.5),
    **dict.fromkeys(["barely-true", "mostly-false"], 0.25),
    **dict.fromkeys(["false", "no", "incorrect", "pants-fire", "pants-on-fire"], 0.0),
}


def spelled(value: object) -> str:
    """A cell as a label: a boolean is "true" or "false", 1.0 is "1", and "None" or "NA" is a label like any other."""
    if isinstance(value, int | float):
        value = str(value).lower() if value == value else None
    text = require_text("" if value is None else value, "the label", _MAX_LABEL_CHARS)
    text = unwrap("".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) != "Cf"))
    if not text:
        raise InputError("it has no label")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def label_key(value: object) -> str:
    return spelled(value).casefold()


def label_names(typed: Iterable[str]) -> list[str]:
    """In numeric, then alphabetical order. A label keeps its capitals only if every row spells it alike."""
    spellings = defaultdict(set)
    for label in typed:
        spellings[label_key(label)].add(label)
    order = sorted(spellings, key=lambda key: (0, int(key)) if re.fullmatch(r"-?\d+", key) else (1, key))
    return [min(spellings[key]) if len(spellings[key]) == 1 else min(spellings[key]).lower() for key in order]


def meanings(labels: Sequence[str], known: Sequence[str], stated: Mapping[str, str]) -> list[dict[int, float]]:
    """For each label, the classes among a model's `known` that it stands for, with their shares.

    A label is the class that `stated` says, or the class of its own name, or a point on the way from refuted to
    supported. One that is none of these gets {}. A two-class verifier's negative class stands for refuted too.
    """
    two_class = are_two_class_names(known)
    usual = two_class_label if two_class else nli_label
    position = {label_key(usual(name)): i for i, name in enumerate(known)}
    if two_class:
        position[REFUTED] = position[NOT_ENOUGH_EVIDENCE]
    position |= {label_key(name): i for i, name in enumerate(known)}
    stated = {label_key(label): name for label, name in stated.items()}
    unknown = stated.keys() - set(map(label_key, labels))
    if unknown:
        raise InputError(f"--label-map names {min(unknown)!r}, which is not among the labels {', '.join(labels)}.")
    found = []
    for key in map(label_key, labels):
        name = label_key(stated.get(key, key))
        name = name if name in position else usual(name)
        truth = _TRUTH.get(re.sub(r"[\s_]+", "-", name))
        if name in position:
            found.append({position[name]: 1.0})
        elif key in stated:
            raise InputError(f"--label-map names {stated[key]!r}, which is not among the model's {', '.join(known)}.")
        elif truth is not None and {SUPPORTED, REFUTED} <= position.keys():
            shares = {position[SUPPORTED]: truth, position[REFUTED]: 1 - truth}
            found.append({i: share for i, share in shares.items() if share})
        else:
            found.append({})
    return found


def single_classes(labels: Sequence[str], known: Sequence[str], stated: Mapping[str, str]) -> dict[int, int]:
    """The id of the model's class for the id of each label that stands for exactly one."""
    every = meanings(labels, known, stated)
    return {number: next(iter(shares)) for number, shares in enumerate(every) if len(shares) == 1}


def negatives_as_one(labels: Sequence[str], known: Sequence[str], stated: Mapping[str, str]) -> dict[str, str]:
    """`stated`, and for a two-class verifier also every label that means its negative class, mapped to that."""
    if not are_two_class_names(known):
        return dict(stated)
    classes = single_classes(labels, known, stated)
    negatives = {labels[number]: known[i] for number, i in classes.items() if nli_label(known[i]) != SUPPORTED}
    mapped = set(map(label_key, negatives))
    return {label: name for label, name in stated.items() if label_key(label) not in mapped} | negatives


def claim_key(claim: str) -> str:
    return unwrap(claim).casefold()


def claim_hash(claim: str) -> str:
    """Enough to know a claim again without keeping its text."""
    return digest(claim_key(claim))


def stratified_split(
    claims: Sequence[str], labels: Sequence[str] | Sequence[int], shares: Sequence[float], seed: int
) -> list[str]:
    """The split of each row, whatever their order. Rows with one claim stay together, so that none leaks.

    A label with enough claims is in every split that has a share.
    """
    groups: dict[str, Counter[Any]] = defaultdict(Counter)
    for claim, label in zip(claims, labels, strict=True):
        groups[claim_key(claim)][label] += 1
    by_label = defaultdict(list)
    for key in sorted(groups, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest()):
        commonest_label = max(sorted(groups[key]), key=groups[key].__getitem__)
        by_label[commonest_label].append(key)
    share = {split: part / sum(shares) for split, part in zip(SPLITS, shares, strict=True) if part}
    split_of: dict[str, str] = {}
    for keys in by_label.values():
        # One place in each split first, then the rest of test and validation. The first split gets what remains.
        places = [TRAIN] if TRAIN in share else []
        wanted = {split: max(1, round(len(keys) * share[split])) for split in (TEST, VALIDATION) if split in share}
        places += list(wanted)
        places += [split for split, count in wanted.items() for _ in range(count - 1)]
        places += places[:1] * len(keys)
        split_of.update(zip(keys, places, strict=False))
    return [split_of[claim_key(claim)] for claim in claims]
