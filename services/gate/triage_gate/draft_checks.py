"""The checks that every reply gets, whoever or whatever wrote it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import get_args

from triage_gate.claims import check_claim
from triage_gate.figures import figures
from triage_gate.promises import ORDER, claimed_state
from triage_schemas.base import ReasonCode
from triage_schemas.decision import Decision
from triage_schemas.findings import Receipt
from triage_schemas.reply import Action, ActionState, Caution, Draft, Fact, Sentence, WarningCode
from triage_shared.profile import Profile
from triage_shared.sentences import split_sentences

# What a reviewer cannot approve past. The rest are theirs to judge.
BLOCKING: frozenset[WarningCode] = frozenset(
    {"unapproved_promise", "internal_wording", "foreign_data"}
)

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_WORD = re.compile(r"\w{4,}|\d+")


@dataclass(frozen=True)
class Grounds:
    """What a reply to one ticket may rest on."""

    sender: str
    fields: Mapping[str, tuple[str, ...]]
    receipts: tuple[Receipt, ...]
    facts: tuple[Fact, ...]
    actions: tuple[Action, ...]
    state: ActionState = "proposed"


class DraftChecks:
    def __init__(self, profile: Profile) -> None:
        config = profile.config
        self._profile = profile
        codes = [*config.teams, *config.categories, *config.signals, *get_args(ReasonCode)]
        names = [code for code in codes if "_" in code]
        names += [rule.id for rule in config.rules if re.fullmatch(r"[A-Za-z]+-?\d+", rule.id)]
        self._barred = [re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)]
        self._barred += [config.never_say] if config.never_say else []
        self._own_words = " ".join(
            [config.name, profile.replies.closing.source, *config.mail.addresses]
            + [field.label for field in config.fields.values()]
        ).lower()
        self._internal = lru_cache(maxsize=2048)(self._find_internal)
        self._references = lru_cache(maxsize=2048)(self._find_references)

    def check(self, draft: Draft, grounds: Grounds) -> list[Caution]:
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
            quoted = [fact for fact in cited if text in fact.text]
            if not any(fact.source.startswith("policy:") for fact in quoted):
                faults += self._leaks(text, cited, grounds)
                faults += self._promises(text, bool(quoted), grounds)
            if not quoted:
                faults += self._claims(text, cited, grounds, draft.author == "template")
        return faults

    def _unsourced_facts(self, grounds: Grounds) -> Iterator[Caution]:
        receipts = {f"tool:{r.tool}#{r.id}" for r in grounds.receipts if r.status == "ok"}
        for fact in grounds.facts:
            line = self._profile.policies.get(fact.id)
            if fact.source not in receipts and not (line and line.as_fact() == fact):
                detail = f"Fact {fact.id} comes from no tool receipt and no policy line."
                yield Caution(code="unsourced_fact", detail=detail)

    def _find_internal(self, text: str) -> str | None:
        return next((match[0] for bar in self._barred if (match := bar.search(text))), None)

    def _find_references(self, text: str) -> list[str]:
        """Addresses, and whatever has the shape of one of the business's identifiers."""
        specs = self._profile.config.fields.values()
        patterns = [s.pattern for s in specs if s.pattern and s.format != "{}"]
        return [match[0] for pattern in (_ADDRESS, *patterns) for match in pattern.finditer(text)]

    def _leaks(self, text: str, cited: list[Fact], grounds: Grounds) -> Iterator[Caution]:
        if word := self._internal(text):
            yield Caution(code="internal_wording", detail=f"“{word}” is for staff only.")
        if references := self._references(text):
            records = [receipt.result for receipt in grounds.receipts if receipt.status == "ok"]
            policy = [fact.text for fact in cited if fact.source.startswith("policy:")]
            known = json.dumps([grounds.sender, grounds.fields, records, policy]).lower()
            for reference in references:
                if reference.lower() not in known + self._own_words:
                    digits = re.sub(r"\D", "", reference)
                    if "@" in reference or not re.search(rf"(?<!\d){digits}(?!\d)", known):
                        detail = f"{reference} is in none of this customer's records."
                        yield Caution(code="foreign_data", detail=detail)

    def _promises(self, text: str, from_records: bool, grounds: Grounds) -> Iterator[Caution]:
        """A record may show an earlier refund as paid. This ticket's actions have one state."""
        actions = grounds.actions
        if (from_records and not actions) or not (claimed := _claimed(text)):
            return
        if any(text in action.wording.get(grounds.state, "") for action in actions):
            return
        if not actions or ORDER.index(claimed) > ORDER.index(grounds.state):
            worded = [a.wording[grounds.state] for a in actions if grounds.state in a.wording]
            now = f"it is only {grounds.state}" if actions else "nothing has been proposed"
            yield Caution(
                code="unapproved_promise",
                detail=f"“{text}” reads as {claimed}, but {now}.",
                suggestion=" ".join(worded)
                or "I've passed your request to a colleague for review.",
            )

    def _claims(
        self, text: str, cited: list[Fact], grounds: Grounds, by_profile: bool
    ) -> Iterator[Caution]:
        if any(text in action.wording.get(grounds.state, "") for action in grounds.actions):
            return
        if stated := figures(text, spelled=not by_profile):
            own = " ".join([*(v for vs in grounds.fields.values() for v in vs), self._own_words])
            amounts = " ".join(str(action.amount) for action in grounds.actions)
            if unsourced := stated - figures(" ".join([own, amounts, *(f.text for f in cited)])):
                detail = f"No fact gives the {', '.join(sorted(unsourced))} in “{text}”"
                yield Caution(code="unsourced_fact", detail=detail)
                return
        if cited:
            result = check_claim(" ".join(fact.text for fact in cited), text)
            if not result.supported:
                detail, better = f"“{text}”: {result.why}", " ".join(f.text for f in cited)
                yield Caution(code="unsupported_claim", detail=detail, suggestion=better)


_claimed = lru_cache(maxsize=2048)(claimed_state)
_checks_of = cache(DraftChecks)


def _closest_facts(sentence: str, facts: tuple[Fact, ...]) -> tuple[str, ...]:
    words = set(_WORD.findall(sentence.lower()))
    shared = {fact.id: len(words & set(_WORD.findall(fact.text.lower()))) for fact in facts}
    best = max(shared, key=shared.__getitem__, default=None)
    return (best,) if best and shared[best] >= max(2, len(words) * 0.4) else ()


def check_edit(
    profile: Profile, decision: Decision, text: str, state: ActionState = "approved"
) -> tuple[Draft, tuple[Caution, ...]]:
    """A reviewer's text as a draft, with its faults. `state` is the actions' when it is sent."""
    before = {s.text: s for s in decision.draft.sentences} if decision.draft else {}
    sentences = tuple(
        before.get(words) or Sentence(text=words, facts=_closest_facts(words, decision.facts))
        for words in split_sentences(text)
    )
    changed = tuple(s for s in sentences if s.text not in before)
    grounds = Grounds(
        decision.sender, decision.fields, decision.receipts, decision.facts, decision.actions, state
    )
    edits = Draft(text=" ".join(s.text for s in changed), sentences=changed, author="reviewer")
    faults = _checks_of(profile).check(edits, grounds)
    return Draft(text=text, sentences=sentences, author="reviewer"), tuple(faults)
