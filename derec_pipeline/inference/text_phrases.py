"""The English phrases with which a reply chats, declines, or speaks of its sources."""

import re

from .words import stems


def _any(*patterns: str) -> str:
    return "(?:" + "|".join(patterns).replace("'", "['’]") + ")"


def _compiled(*patterns: str, after: str = "", then: str = "") -> re.Pattern[str]:
    return re.compile(after + _any(*patterns) + then, re.IGNORECASE)


# As in "the given passages", and "passages 1 and 2 above".
_SOURCES = (
    r"(?:(?:the|these|those|this|all|both|your|any of the|all of the) )?"
    r"(?:(?:given|provided|available|above|supplied|retrieved|three|two|first|second|third|structured|news) ){0,2}"
    r"(?:passages?|documents?|contexts?|sources?|texts?|articles?|information|data|excerpts?|knowledge base)"
    r"(?: \d{1,3}(?:(?:, and |, | and )(?:passage )?\d{1,3}){0,9})?"
    r"(?: (?:provided|given|above|I have|you (?:provided|gave|shared)))?"
    r"(?: in the (?:given |provided )?passages?(?: provided)?)?"
)
_THAT = r"(?: that\b|[:,])"
_ADVERB = r"(?:\w+ly )?"
_NOT = r"(?: not|n't)"
JOINING = r"\W*(?:(?:but|although|though|however|because|since|and|so|as|while|except|only)\b\W*)?"

# Words that only say where a claim is from, or how it follows from the last.
FRAME = _compiled(
    rf"\b(?:based (?:solely |only )?on|according to|as (?:per|\w+ed in)|judging by) {_SOURCES}"
    r"(?=\s*[,.:;]| (?:here|I|the|it)\b),?",
    rf"(?:^|(?<=[,:]))\s*in {_SOURCES},",
    rf"(?:^|(?<=[,:]))\s*{_SOURCES} (?:also )?"
    rf"(?:state|say|mention|note|suggest|indicate|explain|report|show|highlight|add)s?{_THAT}",
    r"\bit(?: is|'s) (?:also )?(?:important|worth|essential) (?:to )?"
    rf"(?:not(?:e|ing)|remember(?:ing)?|mention(?:ing)?){_THAT}",
    rf"\b(?:^\s*|please )(?:note|keep in mind|remember|be aware){_THAT}",
    rf"\b(?:did you know|do you know|were you aware|I (?:think|believe|can confirm)){_THAT}",
    rf"\bI(?: am|'m) (?:sorry|afraid|happy|glad|pleased) to (?:say|tell you|confirm|report|inform you)\b{_THAT}?",
    r"^\s*here(?: is|'s) (?:the|your|my) answer:(?=\s*\w)",
    r"^\s*did you know",
    r"^\s*(?:in (?:summary|conclusion|short|addition)|to (?:summari[sz]e|sum up|answer your question)),",
    r"^\s*(?:therefore|however|additionally|overall|furthermore|moreover|also|so|thus|unfortunately),",
    r"^\s*(?:answer|note|summary|A|question \d*):",
    r"\b(?:as )?(?:\w+(?:ed|wn|en) )?(?:in|by|from) (?:the )?(?:given |provided )?passages?(?: \d{1,3})?(?=\s*[,.;:)])",
    r"^\s*passage \d{1,3}:(?=\s*\w)",
    r"^\s*passage \d{1,3} (?:also )?(?:mentions|states|highlights|suggests|recommends|discusses|describes)\b",
    r"\bthe (?:\w+ )?answer(?: to (?:the|your|this) question(?: [\"“][^\"”]{1,300}[\"”]|(?: \w+){1,20}?)?)?"
    r" (?:is|would be)\b(?: that\b|:)?",
    r", (?:right|isn't it|didn't it|correct)(?=\?)",
)

# Each of the following is tried at the start of a clause.
DECLINES = _compiled(
    r"(?:I(?:'m)?|we(?= could))(?: \w+){0,2}?"
    rf" (?:can(?:not|'t| not)|(?:could|do|did){_NOT}|(?:unable|not able|wasn't able|weren't able|won't be able) to)"
    rf" {_ADVERB}(?:find|answer|locate|determine|say|tell|confirm|verify|provide|give|help|assist|see|know|access|"
    r"share|offer|comment|be sure|be certain)",
    rf"I do{_NOT} have|I (?:have|found|see) no(?:thing)?(?! doubt)|I have{_NOT} (?:found|been able)",
    r"I(?: am|'m) (?:not (?:sure|certain|aware)|unsure)|as an AI",
    rf"there(?: is|'s) nothing (?:about [\w ]{{1,60}} )?in {_SOURCES}",
    rf"it(?: is|'s) (?:unclear|not clear) from {_SOURCES}",
    r"(?:unable|not possible|it is (?:not possible|impossible|difficult)) to (?:answer|determine|say|provide)",
    rf"{_SOURCES} (?:do|does|(?<!data )did){_NOT} {_ADVERB}"
    r"(?:provide|mention|contain|say|specify|state|include|cover|address|discuss|give|offer|answer|explain|have)",
    rf"(?:it|they) do(?:es)?{_NOT} {_ADVERB}"
    r"(?:mention|explain|(?:provide|give|contain) (?:\w+ ){0,2}(?:information|instructions|details))",
    rf"none of {_SOURCES} {_ADVERB}(?:provide|mention|contain|say|specif|state|cover|address|discuss|give|answer)\w*",
    rf"{_SOURCES} (?:says? nothing|(?:contains?|provides?|makes?|gives?|has|have) no (?:information|mention|details))",
    r"(?:there(?: is|'s| was) )?(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention|answer)"
    r"(?= (?:about|on|of|regarding|to|in|here|(?:is |was )?(?:provided|given|available))\b|\W*$)",
    rf"(?:[\w -]|'){{1,80}}{_NOT} {_ADVERB}(?:mentioned|specified|stated|provided|given|covered|addressed|discussed|"
    rf"included|found|available|listed) (?:in|by) {_SOURCES}\W*$",
    r"without (?:more|further|additional) (?:information|context|details)(?: [\w ]{1,60})?\W*$",
    r"[\w ]{1,80} cannot be (?:determined|answered)(?: [\w ]{1,60})?\W*$",
    after=JOINING,
    then=r"(?:\b|$)",
)
COURTESY = _compiled(
    r"(?:please |just )?let (?:me|us) know",
    rf"(?:please |just )?(?:feel free|do{_NOT} hesitate) to (?:ask|reach|contact|let|get in)",
    r"(?:I |we )?hope (?:this|that|it|you)",
    r"(?:many )?thanks?(?: you)?(?: \w+ much)? for",
    r"(?:I(?:'m| am) )?sorry (?:for|to hear|about)|(?:my |our )?apologies for|(?:I|we) appreciate",
    r"(?:please )?(?:reach out|get in touch|just ask)(?= if| any|\W*$)|I(?:'m| am) here if",
    r"have an? (?:\w+ ){1,2}(?:day|weekend|week|evening|trip|stay)|(?:take care|got it|sure thing)(?=\W*$)",
    r"I(?:'d| would|'m| am|'ll| will)(?: be)? (?:happy|glad|here) to",
    r"I (?:apologi[sz]e|understand your|can help)",
    r"(?:if|should) you (?:have|need) (?:any|more|further|other|anything)",
    r"(?:that's (?:it|all)|(?:here|there) you (?:go|have it))(?=\W*$)",
    r"enjoy your|let me (?:check|explain|help|look|see|break|summari[sz]e|walk|clarify)",
    r"(?:here(?: is|'s) what I (?:\w+ )?(?:found|find|know))(?=\W*$)",
    after=JOINING,
    then=r"\b",
)
# As in "Passage 2 gives an overview of the process."
ABOUT_A_SOURCE = _compiled(
    r"(?:provides?|gives?|contains?|offers?) (?:\w+ ){0,2}(?:information|instructions|overview|details|steps)",
    r"(?:describes?|explains?|discusses) how to",
    after=rf"{JOINING}(?=(?:the |this )?passage){_SOURCES} (?:\w+ly |also )?",
    then=r"\b\D*$",
)
ASKS = _compiled(
    "wh(?:at|en|ere|ich|o|y)|how|if",
    "is|are|was|were|do|does|did|can|could|would|will|shall|should|may|have|has",
    after=JOINING,
    then=r"\b",
)
SALUTATION = re.compile(
    r"\W*(?i:hi|hello|hey|dear|thanks|good (?:morning|afternoon|evening))(?:,? [A-Z][\w.]*){0,3}\W*"
)

# At the start of a reply to a yes-or-no question, and as the whole of one.
_PAUSE = r"\b(?:\s*[,.!;:—–]|\s*-(?!\w)|\s*$)"  # not the hyphen of "no-shows"
YES = _compiled("yes|yep|yeah|correct|indeed", after=r"\W*", then=_PAUSE)
NO = _compiled(
    "(?:sorry, |unfortunately,? )?(?:no|nope)",
    "(?:unfortunately|sadly|I'm afraid|certainly|absolutely|definitely|of course),? not",
    after=r"\W*",
    then=_PAUSE,
)
ASSENT = _compiled("absolutely|certainly|definitely|of course|sure", after=r"\W*", then=r"\W*")

# A clause with no other content words than those of one of these sets claims nothing.
SMALL_TALK = stems(
    """hi hello hey thanks thank welcome sure certainly absolutely course okay ok great good excellent interesting
    question asking sorry afraid apologies unfortunately happy glad help helpful assist luck day nice wonderful lovely
    enjoy cheers done regards kind best wishes sincerely goodbye bye problem worries pleasure please news answer"""
)
ABOUT_ANSWERING = stems(
    """passage answer question information provided given based sufficient necessary enough contain accurate exact clear
    complete relevant specific additional context details unavailable unable able replied confidently determine"""
)
