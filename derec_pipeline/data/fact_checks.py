"""Spot reports that give the answer away: fact-checks, and pages that copy the dataset.

Only a report's own address and text are read. Comparing it with `explain` would let the ruling steer retrieval.
"""

import re

from .records import Row

FACT_CHECK, DATASET_COPY = "fact-check", "dataset copy"

_SITES = (
    r"africacheck\.org|altnews\.in|boomlive\.in|checkyourfact\.com|climatefeedback\.org|factcheck\.org|fullfact\.org"
    r"|healthfeedback\.org|hoax-slayer\.(?:com|net)|leadstories\.com|polygraph\.info|politifact\.com|snopes\.com"
    r"|truthorfiction\.com"
)
# A host at the start of the address, or after the prefix of a web archive.
_FACT_CHECK_LINK = re.compile(rf"(?:^|//)(?:[\w-]+\.)*(?:{_SITES})(?![\w.-])|\bfact[-_ ]?check", re.IGNORECASE)
_COPY_LINK = re.compile(
    r"(?:^|//)(?:[\w-]+\.)*(?:github(?:usercontent)?\.com|huggingface\.co|kaggle\.com)/.*(?:liar|rawfc|fake.?news)",
    re.IGNORECASE,
)
_RATING = r"(?:(?:barely|half|mostly)[- ])?(?:true|false)|pants?[- ](?:on )?fire"
_RULING = re.compile(rf"\bwe (?:rate|rule) [^.\n]{{0,80}}?\b(?:{_RATING})\b", re.IGNORECASE)
# A row of LIAR starts with its id, such as "1075.json", and its label. The reports' text has lost the tab between them.
_LIAR_ROW = re.compile(r"\bjson\s?(?:pants-fire|(?:barely|half|mostly)-true|true|false)")


def gives_answer_away(report: Row) -> str | None:
    link = (report.get("link") or report.get("domain") or report["source"])[:2_000]
    text = "\n".join([report["text"], *(report["sentences"] or [])])
    if _COPY_LINK.search(link) or _LIAR_ROW.search(text):
        return DATASET_COPY
    return FACT_CHECK if _FACT_CHECK_LINK.search(link) or _RULING.search(text) else None
