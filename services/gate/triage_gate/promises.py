"""Finds wording that says more about money or a request than its state supports."""

import re

from triage_schemas.reply import ActionState

ORDER: tuple[ActionState, ...] = ("proposed", "approved", "issued", "settled")

_THING = (
    r"(?:refund|credit|payment|money|amount|compensation|reimbursement|difference|deposit|discount"
    r"|cancell?ation|exchange|replacement|request|order|subscription|permission|[$£€][\d,.]+)s?"
)
_SO = r"(?: (?:now|already|just|fully|also|all|today|happily|gladly|gone ahead and))*"
_WE = r"\b(?:we|i)"


def _done(verbs: str) -> str:
    return (
        rf"{_WE}(?:['’]ve| have)?{_SO} (?:{verbs})\b[^.]*?{_THING}"
        rf"|{_THING}\b(?:(?! (?:once|if|when|until|after) )[^;])*? (?:has|have|was|were|is|are){_SO}(?: been)? (?:{verbs})\b"
    )


_CLAIMS: dict[ActionState, re.Pattern[str]] = {
    "settled": re.compile(
        rf"{_done('paid|repaid|returned|applied|deposited')}"
        rf"|{_THING} (?:is|are) (?:now )?(?:back )?(?:in|on) your (?:bank|account|card)",
        re.IGNORECASE,
    ),
    "issued": re.compile(
        rf"{_done('issued|sent|processed|reversed')}|{_THING} (?:is|are) on (?:its|their|the) way"
        rf"|(?:{_WE}(?:['’]ve| have)?|\bbeen|\bwas|\bwere){_SO} (?:refunded|credited|reimbursed)\b",
        re.IGNORECASE,
    ),
    "approved": re.compile(
        rf"{_done('approved|accepted|authori[sz]ed|granted|agreed|confirmed|cancell?ed|waived')}"
        rf"|{_WE}(?:['’]ll| will| shall| can|(?: are| am|['’]re|['’]m) (?:going|happy) to){_SO} "
        rf"(?:refund|credit|reimburse|compensate|waive|(?:issue|send|pay|give|process|return|offer|apply)\b[^.]*?{_THING})"
        rf"|{_WE}(?: are| am|['’]re|['’]m){_SO} (?:refunding|crediting|(?:issuing|processing|sending)\b[^.]*?{_THING})"
        rf"|\byou(?:['’]ll| will| should) (?:be (?:refunded|credited|reimbursed)|(?:get|receive|see|have)\b[^.]*?{_THING})"
        rf"|{_THING}\b[^.]*? will be (?:refunded|credited|issued|paid|returned|sent|applied|processed|cancell?ed)",
        re.IGNORECASE,
    ),
}
_NOT_A_CLAIM = re.compile(
    r"\b(?:once|if|when|until|unless|after|whether)\b[^.,]*\b(?:approv|accept|confirm|agree)"
    r"|\bsubject to\b|\b(?:i|we)(?:['’]ve| have)? (?:asked|requested)\b[^,;]*$",
    re.IGNORECASE,
)


def claimed_state(sentence: str) -> ActionState | None:
    """The furthest state that the sentence says, or promises, an action to be in."""
    for state, pattern in _CLAIMS.items():
        if pattern.search(sentence):
            return None if state == "approved" and _NOT_A_CLAIM.search(sentence) else state
    return None
