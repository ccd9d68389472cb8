"""Checks a rule's proposal against what the customer asked for. If in doubt, a person decides."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from triage_gate.lines import picker
from triage_schemas.base import Reason
from triage_schemas.reading import ACTS, Act, Statement, Tag
from triage_schemas.reply import Action
from triage_shared.profile.fields import SUM_SURE, unconfirmed_sums
from triage_shared.profile.model import Proposal
from triage_shared.profile.scope import Scope
from triage_shared.reader.sums import sums_in

# The reader's score for a tag is sure, likely or possible from these values.
_SURE, _LIKELY, _POSSIBLE = 0.8, 0.5, 0.3
# The reader scores a withdrawal low where the same sentence also states the request.
_HINTED = 0.15
# A refund can follow from a return or a cancellation, so doubts about those apply to it too.
_FOLLOWS_FROM: dict[Act, tuple[Act, ...]] = {"refund": ("return", "cancel")}
# The customer must have asked for this share of the amount. The rest may be shipping.
_LEAST_SHARE_ASKED = Decimal("0.7")
_ITEM_ROLES = ("wanted", "count", "kept_count", "all")


class _IntentCheck:
    def __init__(self, scope: Scope, proposals: Sequence[Proposal]) -> None:
        self._scope = scope
        self._statements = [s for s in scope.reading.statements if s.score("injection") < _LIKELY]
        self._acts = {act for p in proposals if (act := scope.config.act_of(p.action))}
        self._related = self._acts.union(*(_FOLLOWS_FROM.get(act, ()) for act in self._acts))
        self._pays = any(proposal.amount for proposal in proposals)
        self._by_item = any(picker(scope.config, proposal) for proposal in proposals)

    def _score_for_action(self, statement: Statement, tag: Tag) -> float:
        """Scores how far the statement has this tag and concerns the proposed action.

        A sentence that names no action, such as "Forget it", concerns whatever is proposed.
        """
        named = max(map(statement.score, ACTS)) >= _LIKELY and self._related
        return min(statement.score(tag), max(map(statement.score, self._related)) if named else 1)

    def _first(self, least: float, *tags: Tag) -> Statement | None:
        return next((s for s in self._statements if s.score(*tags) >= least), None)

    def _asked_outright(self) -> bool:
        if "cancel" in self._acts:
            return bool(self._first(_SURE, "do", "cancel"))  # A cancellation cannot be undone.
        if "credit" in self._acts:
            about = (s for s in self._statements if s.score("credit") >= _LIKELY)
            return any(
                max(s.score("thanks"), s.score("confirm")) < s.score("do") + _POSSIBLE
                for s in about
            )
        if any(
            self._score_for_action(statement, "do") >= _LIKELY for statement in self._statements
        ):
            return True
        if self._acts == {"address"} and self._scope.details.address:
            return not self._first(_LIKELY, "question")
        if self._scope.reading.mentions("sum", "other_sum") and self._by_item:
            return False  # They may report the fault only to ask for a discount.
        # Reporting a fault asks for its remedy, but nothing is cancelled unless it is asked for.
        reports = self._first(_LIKELY, "problem") or self._first(_LIKELY, "preference")
        return bool(reports) and not self._first(_LIKELY, "cancel")

    def doubts(self) -> Iterator[str]:
        for statement in self._statements:
            roles = {mention.role for mention in statement.mentions}
            only_keeps = self._by_item and "kept" in roles and not roles & {"wanted", "all"}
            # "A new one, not a refund" takes back only the refund.
            no_refund = self._acts == {"exchange"} and statement.score("refund") >= _LIKELY
            not_there = self._acts == {"address"} and "old_address" in roles
            harmless = only_keeps or no_refund or not_there
            if self._score_for_action(statement, "withdraw") >= _HINTED and not harmless:
                yield f"The request may have been taken back: “{statement.text}”"
        for act in self._related:
            depends = self._first(_POSSIBLE, "conditional", act)
            outright = any(self._first(_LIKELY, "do", one) for one in self._related)
            if depends and ("cancel" in self._acts or not outright or depends.score("do") > 0.2):
                yield f"The request depends on something: “{depends.text}”"
        if "cancel" in self._acts and (said := self._first(_LIKELY, "date")):
            yield f"It may only be meant for another day: “{said.text}”"
        if said := self._first(_POSSIBLE, "elsewhere"):
            yield f"Another record may be meant: “{said.text}”"
        for said in self._statements:
            # A partial request raises no doubt if the action is per item and the items are named.
            picks = self._by_item and any(m.role in _ITEM_ROLES for m in said.mentions)
            ends = "cancel" in self._acts or said.score("cancel") >= _POSSIBLE
            # For any other refund, `more_than_asked` judges this.
            partial = said.score("partial")
            if not picks and partial >= (_POSSIBLE if ends else _SURE) and (ends or self._by_item):
                yield f"Only a part may be meant: “{said.text}”"
        if self._pays:
            yield from self._doubts_on_the_sum()
        if not self._asked_outright():
            yield "No sentence asks for it outright."

    def _doubts_on_the_sum(self) -> Iterator[str]:
        scope = self._scope
        for asked in scope.details.sums:
            if asked.currency != scope.config.currency:
                yield f"{asked.words} is in {asked.currency}, not in {scope.config.currency}."
        if said := self._first(_POSSIBLE if "credit" in self._acts else _SURE, "formula"):
            yield f"The amount is not given as one sum: “{said.text}”"
        if "credit" in self._acts:
            unclear = unconfirmed_sums(scope.config, scope.ticket, scope.found.category)
            for said in self._statements:
                mentions = [m for m in said.mentions if m.role in ("sum", "other_sum")]
                unclear += [m.text for m in mentions if m.confidence < SUM_SURE]
                # "Please credit that amount" may mean any sum in the text.
                if not scope.details.sums:
                    unclear += [found.words for found in sums_in(said.text, scope.config.currency)]
            sums = scope.reading.mentions("sum", "other_sum")
            # A later sum may correct the first.
            if scope.details.sums and sums[-1].role == "other_sum":
                unclear.append(sums[-1].text)
            for words in unclear:
                yield f"It is not clear whether {words} is the sum that is asked for."


def doubt_about_intent(scope: Scope, proposals: Sequence[Proposal]) -> Reason | None:
    """Returns a reason if a person must decide before any of these actions is proposed."""
    if doubt := next(_IntentCheck(scope, proposals).doubts(), None):
        return Reason(code="low_confidence", detail=doubt)
    acts = {scope.config.act_of(proposal.action) for proposal in proposals}
    if "address" in acts and not scope.details.address:
        asked = scope.reading.score("do", "address") >= _LIKELY
        if scope.reading.mentions("new_address", "old_address") or not asked:
            return Reason(
                code="low_confidence", detail="It is not clear which address is the new one."
            )
        return Reason(code="missing_evidence", detail="The ticket gives no new address.")
    return None


def more_than_asked(scope: Scope, actions: Sequence[Action]) -> Reason | None:
    """Returns a reason to escalate if the customer asks for a part, or for a much smaller sum."""
    amount = max((action.amount or 0 for action in actions), default=0)
    whole = any(action.budget and action.amount == action.budget.cap for action in actions)
    if (
        whole
        and scope.reading.score("partial") >= _LIKELY
        and not any("lines" in a.details for a in actions)
    ):
        said = scope.reading.best("partial").text
        return Reason(code="low_confidence", detail=f"Only a part may be meant: “{said}”")
    asked = scope.details.sums
    if asked and sum(one.amount for one in asked) < amount * _LEAST_SHARE_ASKED:
        detail = f"It works out at {scope.locale.money(amount)}, but {asked[0].words} is asked for."
        return Reason(code="low_confidence", detail=detail)
    return None


def wants_money(scope: Scope) -> Reason | None:
    """Returns a reason if the ticket asks for money, which no article can answer."""
    for act in ("refund", "credit"):
        if scope.reading.score("do", act) >= _SURE:
            detail = f"It also asks for a {act}: “{scope.reading.best('do', act).text}”"
            return Reason(code="multiple_requests", detail=detail)
    return None


def needs_more_than_an_article(scope: Scope) -> Reason | None:
    """Returns a reason if an article cannot be the whole answer to this ticket."""
    statements = scope.reading.statements
    says: dict[Tag, str] = {
        "do": "asks for something to be done",
        "status": "asks about this customer's own record",
    }
    for statement in statements:
        for tag, what in says.items():
            if statement.score(tag) >= max(_LIKELY, statement.score("question")):
                detail = f"No article can answer it, as it {what}: “{statement.text}”"
                return Reason(code="needs_specialist", detail=detail)
        if statement.score("second") >= _LIKELY:
            return Reason(code="multiple_requests", detail=f"It also asks: “{statement.text}”")
    if scope.reading.score("question") < min(_POSSIBLE, scope.reading.score("problem")):
        detail = (
            f"It reports a problem and asks no question: “{scope.reading.best('problem').text}”"
        )
        return Reason(code="needs_specialist", detail=detail)
    return None
