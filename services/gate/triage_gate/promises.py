"""Finds wording that says, or promises, that money moves or that a request is granted."""

import re
from typing import NamedTuple

from triage_gate.figures import plain
from triage_schemas.reply import ActionState

ORDER: tuple[ActionState, ...] = ("proposed", "approved", "issued", "settled")

# What can be promised. An action covers a kind when its type or wording names it.
KINDS = {
    "refund": r"refund\w*|reimburs\w+|money back|repay\w*|repaid",
    "credit": r"credits?(?! card)|compensat\w+|goodwill",
    "discount": r"discounts?|vouchers?|coupons?|gift card|\d ?% off|(?:free|extra) months?"
    r"|months? (?:for )?free|rent reduction",
    "exchange": r"exchang\w+|replac\w+|swap\w*|(?:new|another) one",
    "cancellation": r"cancel\w*|ends? on",
    "waiver": r"waiv\w+|writ\w+ off",
}

_SUM = r"(?:[$£€] ?\d[\d,.]*+|\d[\d,.]* ?(?:dollars|pounds|euros|usd|gbp|eur))"
_ITSELF = (
    r"\b(?! (?:request|polic|form|detail|label|email|status|team|quer|question|instruc|prefer))"
)
_OWED = (
    r"(?:(?:refund|credit(?! card)|compensation|reimbursement|repayment|discount|voucher|coupon"
    r"|gift card|goodwill \w+|rent reduction|free month)s?|\d+ ?% off|\w+ months? (?:for )?free)"
    + _ITSELF
)
# Money that may be going either way, so the verb has to say that it goes to the customer.
_CASH = rf"(?:money|funds|amount|difference|deposit|balance|overpayment|charge|cost|{_SUM})"
_GOODS = r"(?:replacement|exchange|(?:new|another) one)s?" + _ITSELF
_GIVEN = rf"(?:{_OWED}|{_GOODS})"
_ASKED = rf"(?:{_GIVEN}|cancell?ation|return|request|claim|payment plan|change of address)"
_ADVERB = re.compile(
    r" (?:\w+(?<!p)ly|(?<!should )(?:now|already)|just|also|both|today|then|soon|still|of course"
    r"|(?:go|gone|went) ahead and)\b"
)
_NEAR = r"(?: [^ ]+){0,8}?"
# Between a verb and its object: "a full refund", but not "a call about the refund".
_OBJECT = (
    r"(?: (?:(?:payment|sum|total) of|(?!(?:about|for|of|on|with|to|into|at|who|as|regarding)\b)"
    r"[^ ]+)){0,6}?"
)
_NEW = r"an? (?:brand )?new (?!link|pass|code|invit|invoice|email|label|copy|date|time|quote)\w+"
_WE = r"(?:we|i|(?:our|my|the|a) (?:\w+ )?(?:team|colleague|manager))"
_HAVE = rf"\b{_WE}(?:'ve| have| has)?"
_BEEN = r"(?:(?:'s| has| have| had) been|'s| was| were| is| are| got)"
_WILL = (
    rf"(?:\b{_WE}(?:'ll| will| shall| can|'d like to| would like to| promise to"
    rf"|(?:'ve| have)? (?:agreed?|decided) to"
    rf"|(?:'re|'m| are| am|'d be|'ll be| will be| would be)"
    rf" (?:going|happy|glad|pleased|able) to)|\blet me|^happy to)"
)
_WILL_BE = r"(?:'ll| will| shall| should| is going to) be"
_WE_ARE = rf"\b{_WE}(?:'re|'m| are| am| is|'ll be| will be)"


def _done(verbs: str, thing: str) -> str:
    return (
        rf"{_HAVE} (?:{verbs}){_OBJECT} {thing}(?!\w)"
        rf"|(?<!\w){thing}{_NEAR}{_BEEN} (?:{verbs})\b|^(?:your |full )?{thing} (?:{verbs})\W*$"
    )


class _Forms:
    """Ways to say one thing. They are slow to try, so a clause must first show one of the `cues`.

    A test proves that no form can match without a cue.
    """

    def __init__(self, *forms: str, cues: str) -> None:
        self.pattern, self.cues = re.compile("|".join(forms)), re.compile(cues)

    def asserted_in(self, clause: str) -> re.Match[str] | None:
        for match in self.pattern.finditer(clause) if self.cues.search(clause) else ():
            if not _DENIED.search(match[0]) and not _NONE_OF.search(clause, 0, match.start()):
                return match
        return None


_BACK = "refunded|credited|reimbursed|compensated"
_HOME = r"(?:back )?(?:in|on|into) your (?:\w+ )?(?:bank|account|card|paypal)"
_SAID_DONE: dict[ActionState, _Forms] = {
    "settled": _Forms(
        _done("paid|applied|added|deposited|completed?|settled|done", _OWED),
        _done("repaid|returned|paid back|paid to you|put back", rf"(?:{_OWED}|{_CASH})"),
        rf"(?:{_OWED}|money|funds){_NEAR} (?:is|are|should (?:now|already) be) {_HOME}",
        rf"{_CASH}{_NEAR} (?:is|are) back {_HOME}",
        rf"{_OWED}{_NEAR} ha(?:s|ve) (?:gone through|cleared|landed|reached)",
        rf"{_HAVE} (?:paid you|put{_NEAR} {_HOME})",
        cues="paid|applied|added|deposited|complete|settled|done|returned|put|in your|on your"
        "|into your|gone|cleared|landed|reached",
    ),
    "issued": _Forms(
        _done("issued|sent|processed|initiated|transferred|released|given|made", _OWED),
        _done("sent back|sent you|reversed|released|transferred back", rf"(?:{_CASH}|payment)"),
        _done("sent|transferred", "your money"),
        _done("sent|shipped|dispatched|posted", _GOODS),
        rf"{_OWED}{_NEAR} (?:went|has gone) out|{_HAVE} put{_OBJECT} {_OWED} through",
        rf"^(?:{_BACK}) in full",
        rf"(?:{_GIVEN}|{_CASH}|{_NEW}){_NEAR}(?:'s| is| are) on (?:its|their|the) way",
        rf"(?:{_HAVE}|\bbeen|\bwas|\bwere) (?:{_BACK})\b",
        cues="issued|sent|processed|initiated|transferred|released|given|made|reversed|shipped"
        f"|dispatched|posted|went|gone|put|way|{_BACK}",
    ),
    "approved": _Forms(
        _done("approved|accepted|authori[sz]ed|granted|agreed|signed off|okayed", _ASKED),
        _done("confirmed|arranged|organi[sz]ed|booked|sorted(?: out)?|set up|put through", _GIVEN),
        _done("cancell?ed", "(?:order|subscription|account|plan|it|that)"),
        _done("waived|written off|wrote off|removed|dropped", "(?:fee|charge|rent|interest)s?"),
        _done("changed|updated", "(?:delivery|shipping) address"),
        rf"{_HAVE} (?:approved|authori[sz]ed) (?:it|this|that|{_SUM})",
        rf"\b(?:it|this|that){_BEEN} approved|\bconsider (?:it|this|that) (?:{_BACK}|approved)",
        rf"\bhere(?:'s| is) (?:an?|your){_OBJECT} {_OWED}",
        rf"\bplease accept{_NEAR} (?:{_OWED}|{_SUM})",
        cues="approved|accept|authori|granted|agreed|signed|okayed|confirmed|arranged|organi|booked"
        "|sorted|set up|put|cancel|waived|written|wrote|removed|dropped|changed|updated|consider"
        "|here",
    ),
}
# Any other verb that takes a refund as its object gives it.
_WEIGHS = (
    r"(?:look|check|ask|request|chase|consider|review|discuss|need|see|find|keep|note|mention|pass"
    r"|raise|forward|escalate|explain|track|trace|calculate|work|cancel|be|have|not|never)\b"
)
_SAID_TO_COME = _Forms(
    rf"{_WILL} (?:refund|credit|reimburse|compensate|repay|waive|write off|pay you)\b",
    rf"{_WILL} (?!{_WEIGHS})\w+{_OBJECT} (?:{_GIVEN}|{_CASH} back)(?!\w)",
    rf"{_WILL} (?:issue|send|pay|give|offer|transfer|deduct|take off){_OBJECT} {_SUM}",
    rf"{_WILL} (?:return|cover|reverse|release){_OBJECT} {_CASH}",
    rf"{_WILL} (?:(?:take|knock){_OBJECT} {_SUM} off|(?:replace|exchange|swap) (?:it|them)\b"
    r"|cancel (?:it|(?:your|the) (?:order|subscription)|order)|reduce your (?:rent|bill|fee)"
    rf"|(?:send|ship)(?: you| out)* {_NEW}|(?:get|have|see){_NEAR} (?:{_BACK})"
    rf"|make (?:it|this) (?:right|up){_NEAR} {_GIVEN})",
    rf"{_WE_ARE} (?:refunding|crediting|reimbursing|waiving|cancell?ing|(?:issuing|processing"
    rf"|sending|giving|offering|arranging|applying){_OBJECT} {_GIVEN})",
    rf"\byou(?:'ll| will| should| can(?! get)| are going to|'re going to) (?:get|receive|see"
    rf"|have|be getting|be receiving){_OBJECT} (?:{_GIVEN}|your money|{_CASH} back|{_SUM}(?! \w*"
    r"(?:charge|fee|pay)))",
    rf"\b(?:you can get|expect){_OBJECT} (?:{_OWED}|{_CASH} back)",
    rf"\b(?:you(?:'re| are) (?:getting|entitled to|owed|due)|we owe you){_OBJECT}"
    rf" (?:{_OWED}|{_SUM})",
    r"\byou (?:won't|will not) (?:be (?:charged|billed) for|(?:have|need) to pay) (?:this|the|it)\b"
    r"|(?:'s| is) on (?:us|the house)\W*$",
    rf"(?:{_WILL_BE}| is being| are being|'re being) (?:{_BACK}|waived|cancell?ed)\b",
    rf"{_GIVEN}{_NEAR}(?:{_WILL_BE}| is being) (?:issued|paid|sent|shipped|applied|processed|added"
    r"|approved|made|given|deducted|with you)",
    rf"{_CASH}{_NEAR}{_WILL_BE} (?:returned|reversed|(?:paid|sent) back|back|with you|{_HOME})",
    rf"(?:{_GIVEN}|money|funds){_NEAR} (?:will|should) (?:reach|arrive|appear|show|land|hit"
    r"|follow|go (?:back|out|through)|ship)",
    rf"{_OWED} is guaranteed|\bguarantee{_OBJECT} {_OWED}",
    cues="'ll|will|shall|should|can|'d|would|promise|agree|decided|going|happy|glad|pleased|able to"
    "|let me|refunding|crediting|reimbursing|waiving|issuing|processing|sending|giving|offering"
    "|arranging|applying|being|expect|getting|entitled|owe|due|won't|on us|on the house|guarantee",
)

_AFTER = r"\b(?:once|if|when|until|unless|after|whether|as soon as|provided|before|should it)\b"
_AWAITS_APPROVAL = re.compile(
    rf"{_AFTER}[^,;]*\b(?:approv|accept|agree|authori[sz]|signed off)"
    r"|\b(?:subject to|pending|on|upon) (?:\w+ )?(?:approval|review)"
)
# Conditions, what was asked for, what the customer said, and what is ruled out.
_NOT_ASSERTED = re.compile(
    rf"{_AFTER} (?:(?!(?:we|i|you)(?:'ll| will)\b)[^,;])+(?=[,;]|$|\b(?:we|i|you)(?:'ll| will)\b)"
    r"|\b(?:(?:asked|ask|asking)\b|requested (?:that|for)|you (?:said|say|mention\w*|wrote|told us"
    r"|were told|thought)|(?:can't|cannot|unable to) (?:promise|say|confirm|guarantee)"
    r"|instead of|rather than)(?:(?! and )[^,;])*"
)
_CLAUSE = re.compile(
    r"[;:—–] ?| - |,? but |, (?:and|so) | and (?=(?:we|i|you|your|it)\b)"
    r"|, (?=(?:we|i|you|your|it)\b)"
)
_DENIED = re.compile(
    r"\bno (?!problem|worries|charge|cost|extra)|\b(?:update|news|decision|answer|details"
    r"|information|form|label|email|link|message|question)s? (?:on|about|for|of|regarding)\b"
)
_NONE_OF = re.compile(r"\bno(?: \w+)? $|(?:n't|\bnot) $")
# How refunds work in general, or what happened when the customer bought.
_GENERAL = re.compile(r"^(?:\w+ )?(?<!your )(?:refunds|credits|exchanges) |\bat checkout\b")
_QUESTION = re.compile(r"(?:would|could|can|shall|should|do|did|has|have|is|was|wh\w+) [^,;:]*\?")
_HABIT = re.compile(r"\b(?:is|are) ")


class Promise(NamedTuple):
    state: ActionState
    kinds: frozenset[str]
    about_money: bool
    conditional: bool


def kinds_in(text: str) -> frozenset[str]:
    text = text.lower().replace("_", " ")
    return frozenset(kind for kind, words in KINDS.items() if re.search(rf"\b(?:{words})\b", text))


def _state(clause: str, awaits_approval: bool) -> ActionState | None:
    if _GENERAL.search(clause):
        return None
    for state, forms in _SAID_DONE.items():
        match = forms.asserted_in(clause)
        if match and not (awaits_approval and _HABIT.search(match[0])):
            return state
    return "approved" if not awaits_approval and _SAID_TO_COME.asserted_in(clause) else None


def find_promise(sentence: str) -> Promise | None:
    """The furthest state that the sentence puts an action in. What will happen needs approval."""
    text = plain(sentence).lower()
    if _QUESTION.fullmatch(text):
        return None
    awaits = bool(_AWAITS_APPROVAL.search(text))
    asserted = _ADVERB.sub("", _NOT_ASSERTED.sub(" ", text))
    clauses = [" ".join(c.split()) for c in _CLAUSE.split(asserted)]
    if not (states := {c: state for c in clauses if (state := _state(c, awaits))}):
        return None
    words = " ".join(states)
    return Promise(
        state=max(states.values(), key=ORDER.index),
        kinds=kinds_in(words),
        about_money=bool(re.search(rf"{_OWED}|{_BACK}|\bmoney\b|{_SUM}", words)),
        conditional=bool(re.search(_AFTER, text)),
    )
