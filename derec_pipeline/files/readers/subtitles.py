"""The speech in SubRip and WebVTT subtitles, joined again into the sentences that the cues cut up."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...inference.errors import InputError
from ...inference.sentences import unwrap
from ..text import read_text
from .article import Article, ends_sentence

_MAX_BYTES = 5_000_000  # a film has 0.1 MB
_MAX_LINES = 200_000
_PAUSE_SECONDS = 2
_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-+>[ \t]*{_TIME}.*", re.MULTILINE)
_NO_SPEECH = re.compile(r"\n\n(?:NOTE|STYLE|REGION)(?:\s|\Z)")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,100})?[ \t]([^<>]{1,100})>")
_TYPED_NAME = re.compile(r"([^:]{1,60}): ")
_MARKUP = re.compile(
    r"<rt>[^<>]{0,200}|</?(?:[biucv]|font|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]{1,15}>|\{\\[^{}]{0,200}\}",
    re.IGNORECASE,
)
_NEW_SPEAKER = re.compile(r"(?:>>+|[-–](?![\d.$€£¥])) *")  # and not a minus
_DOTS_BETWEEN_CUES = re.compile(r"(?:\.\.\.|…)\n(?:\.\.\.|…) ?")


@dataclass(frozen=True)
class _Cue:
    start: float
    end: float
    lines: list[str]  # without markup
    voices: list[str | None]  # who is said to speak each


def read_subtitles(path: Path) -> Article:
    """A paragraph ends where the speaker changes, and at a pause that is not inside a sentence."""
    cues = list(_cues(read_text(path, _MAX_BYTES)))
    _take_typed_names(cues)
    is_punctuated = any(ends_sentence(line) for cue in cues for line in cue.lines)
    paragraphs: list[list[str]] = [[]]
    speaker, before = None, _Cue(0, 0, [], [])
    for cue in cues:
        has_paused = cue.start - before.end >= _PAUSE_SECONDS
        if has_paused and paragraphs[-1] and (not is_punctuated or paragraphs[-1][-1][-1] in ".!?。"):
            paragraphs.append([])
        repeated = 0 if has_paused else _count_repeated(cue, before)
        for words, voice in zip(cue.lines[repeated:], cue.voices[repeated:], strict=True):
            turn = _NEW_SPEAKER.match(words)
            if turn or (voice and voice != speaker):
                paragraphs.append([])
                words = words[turn.end() :] if turn else words
            if voice and not paragraphs[-1]:
                speaker, words = voice, f"{voice}: {words}".rstrip()
            paragraphs[-1] += [words] if words else []
        before = cue
    text = "\n\n".join(unwrap(_DOTS_BETWEEN_CUES.sub(" ", "\n".join(lines))) for lines in paragraphs if lines)
    return Article(text)


def _cues(text: str) -> Iterator[_Cue]:
    if text.count("\n") + text.count("<v") > _MAX_LINES:
        raise InputError(f"it has more than the limit of {_MAX_LINES:,} lines: split it")
    timings = list(_TIMING.finditer(text))
    is_vtt = text.lstrip().startswith("WEBVTT")
    if not timings and not is_vtt and text.strip():
        raise InputError("it has no cues with times: save it again as srt or vtt, or as txt")
    ends = [later.start() for later in timings[1:]]
    for timing, end in zip(timings, [*ends, len(text)], strict=False):
        lines = text[timing.end() : end].split("\n")[:-1] if end < len(text) else text[timing.end() :].split("\n")
        # The line above the next cue's times is that cue's number or name.
        is_name = len(lines) > 2 and (not lines[-2].strip() or (not is_vtt and lines[-1].strip().isdecimal()))
        body = "\n".join(lines[:-1] if is_name and end < len(text) else lines)
        spoken = _NO_SPEECH.split(body, maxsplit=1)[0] if is_vtt else body
        times = timing.groups("0")
        shown = list(filter(str.strip, re.split(r"\n|(?=<v[ .])", spoken)))
        voices = [_words(found[1]) if found else None for found in map(_VOICE.search, shown)]
        yield _Cue(_seconds(*times[:4]), _seconds(*times[4:]), list(map(_words, shown)), voices)


def _take_typed_names(cues: list[_Cue]) -> None:
    """Zoom and others write the speaker's name before each cue, where it would land inside sentences."""
    found = ((cue, _TYPED_NAME.match(cue.lines[0])) for cue in cues if cue.lines and not cue.voices[0])
    named = [(cue, name) for cue, name in found if name]
    if len(named) > 0.8 * len(cues):
        for cue, name in named:
            cue.voices[0], cue.lines[0] = name[1], cue.lines[0][name.end() :]


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3_600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _count_repeated(cue: _Cue, before: _Cue) -> int:
    """Captions that roll up show the last cue's lines again above each new one."""
    shown = list(zip(before.lines[-3:], before.voices[-3:], strict=True))
    ours = list(zip(cue.lines[:3], cue.voices[:3], strict=True))
    return max(size for size in range(len(shown) + 1) if shown[len(shown) - size :] == ours[:size])


def _words(line: str) -> str:
    return unwrap(html.unescape(_MARKUP.sub("", line)))
