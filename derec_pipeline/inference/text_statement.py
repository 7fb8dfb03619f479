"""What becomes of one sentence of a text."""

from dataclasses import dataclass, field

from .passages import Passage
from .text_markup import Citation


@dataclass
class Statement:
    """A sentence of a text, and either what it claims or why it is skipped."""

    start: int
    end: int
    skipped: str | None = None
    own_words: str = ""  # the sentence, with spaces in place of its markup and chatter
    readings: list[str] = field(default_factory=list)  # what is verified. Empty for a heading or code that is skipped
    denies: bool = False  # it is a "No", and its reading is what "Yes" would have said
    is_opening: bool = False  # it is the "Yes" or "No" before a reason, and fails only if it is refuted
    citations: list[Citation] = field(default_factory=list)
    is_sentence: bool = True
    role: str = ""  # in the layout
    indent: int | None = None  # outside English, if it starts a line
    passage: Passage | None = None
    position: int = 0  # in that passage
    is_unclear: bool = False  # it is a "Yes" or "No" of which no one can say what it affirms, and so it fails
