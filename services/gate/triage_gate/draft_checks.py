"""The checks that every reply gets, whoever or whatever wrote it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from triage_gate.claims import check_claim, quotes
from triage_gate.claims_words import stems
from triage_gate.courtesy import without_courtesy
from triage_gate.draft_leaks import Leaks
from triage_gate.figures import MONEY, PERIODS, quantities, same
from triage_gate.promises import ORDER, Promise, find_promise, kinds_in
from triage_schemas.decision import Decision
from triage_schemas.findings import Receipt
from triage_schemas.reply import Action, ActionState, Caution, Draft, Fact, Sentence, WarningCode
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.sentences import split_sentences

# What a reviewer cannot approve past. The rest are theirs to judge.
BLOCKING: frozenset[WarningCode] = frozenset(
    {"unapproved_promise", "internal_wording", "foreign_data"}
)

_DEADLINE = re.compile(
    r"(?:\bwill|'ll|\bguarantee)\b.*\b(today|tonight|tomorrow|next week"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.IGNORECASE,
)
_quantities = lru_cache(maxsize=2048)(quantities)


@dataclass(frozen=True)
class Grounds:
    """What a reply to one ticket may rest on."""

    sender: str
    fields: Mapping[str, tuple[str, ...]]
    receipts: tuple[Receipt, ...]
    facts: tuple[Fact, ...]
    actions: tuple[Action, ...]
    state: ActionState = "proposed"
    worded: Sequence[Sentence] = ()  # the profile's own sentences for this ticket
    said: str = ""  # the customer's words, which only a reviewer may draw on

    def wordings(self) -> list[str]:
        return [a.wording[self.state] for a in self.actions if self.state in a.wording]

    def records(self) -> str:
        results = [receipt.result for receipt in self.receipts if receipt.status == "ok"]
        return json.dumps(results, ensure_ascii=False).replace("\\n", " ")


def _from_policy(fact: Fact) -> bool:
    return fact.source.startswith("policy:")


class DraftChecks:
    def __init__(self, profile: Profile) -> None:
        config = profile.config
        self._profile, self._leaks = profile, Leaks(profile)
        self._own_words = " ".join(
            [config.name, profile.replies.closing.source, *config.mail.addresses]
            + [field.label for field in config.fields.values()]
        )

    def check(self, draft: Draft, grounds: Grounds) -> list[Caution]:
        """Blocks for the claim model when a sentence rewords a fact."""
        faults = list(self._unsourced_facts(grounds))
        if "".join(draft.text.split()) != "".join("".join(s.text for s in draft.sentences).split()):
            detail = "The draft's text is not the sentences that were checked."
            faults.append(Caution(code="unsourced_fact", detail=detail))
        facts = {fact.id: fact for fact in grounds.facts}
        for sentence in draft.sentences:
            text, cited = sentence.text, [facts[id] for id in sentence.facts if id in facts]
            if len(cited) < len(sentence.facts):
                detail = f"“{text}” cites what was not retrieved."
                faults.append(Caution(code="unsourced_fact", detail=detail))
            quoted = [fact for fact in cited if quotes(fact.text, text)]
            if any(map(_from_policy, quoted)):
                continue
            faults += self._leaked(text, cited, grounds)
            if any(quotes(wording, text) for wording in grounds.wordings()):
                continue
            own = draft.author == "template" or sentence in grounds.worded
            author = "template" if own else draft.author
            unfounded = None if quoted else self._unfounded(text, cited, grounds, author)
            promise = find_promise(text)
            if promise and (unfounded or not _restates(promise, cited, grounds)):
                faults += _promised(text, promise, grounds)
            faults += filter(None, [unfounded])
        return faults

    def _unsourced_facts(self, grounds: Grounds) -> Iterator[Caution]:
        receipts = {f"tool:{r.tool}#{r.id}" for r in grounds.receipts if r.status == "ok"}
        for fact in grounds.facts:
            line = self._profile.policies.get(fact.id)
            if fact.source not in receipts and not (line and line.as_fact() == fact):
                detail = f"Fact {fact.id} comes from no tool receipt and no policy line."
                yield Caution(code="unsourced_fact", detail=detail)

    def _known(self, grounds: Grounds) -> str:
        values = [value for values in grounds.fields.values() for value in values]
        return " ; ".join([grounds.sender, *values, self._own_words])

    def _leaked(self, text: str, cited: list[Fact], grounds: Grounds) -> Iterator[Caution]:
        if word := self._leaks.internal(text):
            yield Caution(code="internal_wording", detail=f"“{word}” is for staff only.")
        if references := self._leaks.stated(text):
            references = references.difference(*grounds.fields.values())
        if references:
            policy = [fact.text for fact in cited if _from_policy(fact)]
            known = " ; ".join([self._known(grounds), grounds.records(), grounds.said, *policy])
            for reference in sorted(references - self._leaks.references(known)):
                detail = f"{reference} is in none of this customer's records."
                yield Caution(code="foreign_data", detail=detail)

    def _unsourced_figure(
        self, text: str, cited: list[Fact], grounds: Grounds, author: str
    ) -> str | None:
        stated = _quantities(text, False)
        if author != "template":  # "two weeks" is a figure; "the two of them" is only words
            stated = [*stated, *(figure for figure in _quantities(text, True) if figure.kind)]
        if not stated:
            return None
        sources = [self._known(grounds), *(fact.text for fact in cited)]
        sources += [str(action.amount) for action in grounds.actions]
        given = [figure for source in sources for figure in _quantities(source, True)]
        periods = [figure for figure in given if figure.kind]
        if author == "reviewer":
            others = [grounds.records(), grounds.said, *(fact.text for fact in grounds.facts)]
            given += quantities(" ; ".join(others))
        for figure in stated:
            if not any(same(figure, g) for g in (periods if figure.kind in PERIODS else given)):
                return figure.words
        return None

    def _unfounded(
        self, text: str, cited: list[Fact], grounds: Grounds, author: str
    ) -> Caution | None:
        if figure := self._unsourced_figure(text, cited, grounds, author):
            return Caution(code="unsourced_fact", detail=f"No fact gives “{figure}” in “{text}”")
        if cited and without_courtesy(text):
            fact = " ".join(fact.text for fact in cited)
            try:
                supported, why = check_claim(fact, text)
            except UserError as error:
                supported, why = False, f"It was not checked, as {error}."
            detail = f"“{text}”: {why}"
            caution = Caution(code="unsupported_claim", detail=detail, suggestion=fact)
            return None if supported else caution
        if author == "language_model" and without_courtesy(text):
            return Caution(code="unsourced_fact", detail=f"“{text}” cites no fact.")
        if author == "reviewer" and (day := _DEADLINE.search(text.replace("’", "'"))):
            return Caution(code="unsourced_fact", detail=f"No fact gives “{day[1]}” in “{text}”")
        return None


def _restates(promise: Promise, cited: list[Fact], grounds: Grounds) -> bool:
    """A policy's own "if", or what the records show of an earlier refund, promises nothing new."""
    if not (grounds.actions or promise.about_money) and promise.kinds == {"cancellation"}:
        return bool(re.search(r': "cancell?ed"', grounds.records(), re.IGNORECASE))
    for fact in cited:
        if _from_policy(fact):
            if promise.conditional and promise.state == "approved":
                return True
        elif not grounds.actions and (shown := find_promise(fact.text)):
            return ORDER.index(promise.state) <= ORDER.index(shown.state)
    return False


def _promised(text: str, promise: Promise, grounds: Grounds) -> Iterator[Caution]:
    actions = grounds.actions
    covered = kinds_in(" ".join(f"{a.type} {' '.join(a.wording.values())}" for a in actions))
    amounts = [action.amount for action in actions if action.amount]
    sums = [figure for figure in _quantities(text, True) if figure.kind in MONEY]
    if not actions:
        now = "nothing has been proposed"
    elif other := promise.kinds - covered:
        now = f"no {min(other)} has been proposed"
    elif promise.about_money and not amounts:
        now = "no money has been proposed"
    elif sums and amounts and not any(figure.size in amounts for figure in sums):
        now = f"the amount is {amounts[0]}, not {sums[0].words}"
    elif ORDER.index(promise.state) > ORDER.index(grounds.state):
        now = f"it is only {grounds.state}"
    else:
        return
    yield Caution(
        code="unapproved_promise",
        detail=f"“{text}” reads as {promise.state}, but {now}.",
        suggestion=" ".join(grounds.wordings())
        or "I've passed your request to a colleague for review.",
    )


_checks_of = cache(DraftChecks)


def _closest_fact(sentence: str, facts: list[Fact], about_an_action: bool) -> Fact | None:
    """The fact that a reviewer's sentence quotes or rewords, if there is one."""
    if quoted := next((fact for fact in facts if quotes(fact.text, sentence)), None):
        return quoted
    if about_an_action and not any(q.kind in PERIODS for q in _quantities(sentence, True)):
        return None
    words = stems(re.sub(r"\S+@\S+", "", without_courtesy(sentence).lower()))
    best = max(facts, key=lambda fact: len(words & stems(fact.text.lower())), default=None)
    close = best and len(words & stems(best.text.lower())) >= max(3, len(words) / 2)
    return best if close and not sentence.endswith("?") else None


def check_edit(
    profile: Profile, decision: Decision, text: str, state: ActionState = "approved"
) -> tuple[Draft, tuple[Caution, ...]]:
    """A reviewer's text as a draft, with its faults. `state` is the actions' when it is sent.

    A reviewer may draw on any policy line, but the draft cites only the decision's facts.
    """
    before = {s.text: s for s in decision.draft.sentences} if decision.draft else {}
    policy = [line.as_fact() for line in profile.policies.values()]
    # What was proposed is no guide to what may be said once it is approved.
    proposals = [action.wording.get("proposed", "") for action in decision.actions]
    standing = [f for f in decision.facts if not any(quotes(words, f.text) for words in proposals)]
    facts = list(dict.fromkeys([*standing, *policy]))
    sentences, changed = [], {}
    for words in split_sentences(text):
        if words not in before and words not in changed:
            promise = find_promise(words) if decision.actions else None
            fact = _closest_fact(words, facts, bool(promise and not promise.conditional))
            changed[words] = Sentence(text=words, facts=(fact.id,) if fact else ())
            before[words] = changed[words] if fact in decision.facts else Sentence(text=words)
        sentences.append(before[words])
    cited = {id for sentence in changed.values() for id in sentence.facts}
    grounds = Grounds(
        decision.sender,
        decision.fields,
        decision.receipts,
        tuple(fact for fact in facts if fact.id in cited),
        decision.actions,
        state,
        said=f"{decision.subject}\n{decision.text}",
    )
    edits = Draft(text=" ".join(changed), sentences=tuple(changed.values()), author="reviewer")
    faults = _checks_of(profile).check(edits, grounds)
    return Draft(text=text, sentences=tuple(sentences), author="reviewer"), tuple(faults)
