"""Recognises a message that only confirms a fix. In any doubt, a person reads it."""

import re

from triage_schemas.decision import Decision
from triage_shared.spelling import straight

_SAYS_SO = re.compile(
    r"\b(that|this|it) (has )?(worked|works|fixed|solved|sorted|resolved|did the trick|answers)\b"
    r"|\b(all|problem|issue|it'?s|that'?s|(it|that|this|everything) is) (all |now )?"
    r"(sorted|fixed|solved|resolved|working|good now)\b"
    r"|\b(works|working|sorted|fixed|solved|resolved) now\b"
    r"|\b(you can|please) close\b"
)
_PLEASANT = re.compile(
    r"a|again|all|and|answers?|appreciated?|awesome|best|brilliant|can|case|cheers|close|confirm(ed)?"
    r"|dear|did|everything|excellent|fine|fixed|for|good|great|has|hello|help|hey|hi|i|is|issue|it'?s?"
    r"|kind|lot|many|me|much|my|now|ok(ay)?|perfect(ly)?|please|problem|question|quick|really|regards"
    r"|reply|resolved|so|solved|sorted|support|team|thanks?|that'?s?|the|this|ticket|trick|very|wishes"
    r"|work(s|ed|ing)|yep|yes|you|your"
)
_SIGNED = re.compile(r"(?i:thanks|thank you|cheers|regards|best|wishes)[,.!]?\s+([A-Z]\w+ ?){1,2}$")
_NO_NAME = re.compile(r"(?i)\b(not?|but|still|never|except|almost|partly|urgent|refund|cancel)\b")


def confirms(decision: Decision) -> bool:
    text = straight(decision.text.strip())
    if len(text) > 300 or "?" in text or decision.attachments or decision.priority == "urgent":
        return False
    if _NO_NAME.search(text):
        return False
    text = _SIGNED.sub("", text).lower()
    only_pleasantries = all(_PLEASANT.fullmatch(word) for word in re.findall(r"[\w']+", text))
    asks = re.search(
        r"\b(is|has|did|can) (it|this|that|everything|the)\b(?! trick)|\bcan you", text
    )
    return only_pleasantries and not asks and bool(_SAYS_SO.search(text))
