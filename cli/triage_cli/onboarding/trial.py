"""Runs a profile over past tickets, and counts where it agrees with what the team did."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from triage_cli.inputs.items import AcceptedInput
from triage_cli.onboarding.handling import Handled
from triage_cli.running import decisions_of
from triage_schemas.decision import Decision
from triage_shared.profile import Profile
from triage_shared.profile.examples import label_key

RESULTS = ("drafted", "escalated", "paged", "set aside")


@dataclass(frozen=True)
class Trial:
    past: Handled
    decision: Decision

    @property
    def result(self) -> str:
        """Returns which of `RESULTS` the decision counts as."""
        if self.decision.priority == "urgent":
            return "paged"
        return "set aside" if self.decision.outcome == "no_reply" else self.decision.outcome

    @property
    def agrees(self) -> dict[str, bool]:
        """Returns whether the category, team and urgency match those that the export gives."""
        past, decision = self.past, self.decision
        known = {"category": past.label, "team": past.team, "urgency": past.priority}
        same = {
            "category": label_key(past.label) == label_key(decision.category),
            "team": past.team == decision.team,
            "urgency": (past.priority == "urgent") == (decision.priority == "urgent"),
        }
        return {name: same[name] for name in same if known[name]}


async def try_tickets(
    profile: Profile, tickets: Iterable[tuple[Handled, AcceptedInput]], advance: Callable[[], None]
) -> list[Trial]:
    waiting: deque[Handled] = deque()

    def records() -> Iterator[AcceptedInput]:
        for past, record in tickets:
            waiting.append(past)
            yield record

    trials = []
    async with aclosing(decisions_of(profile, records(), print)) as decisions:
        async for decision in decisions:
            trials.append(Trial(waiting.popleft(), decision))
            advance()
    return trials


def share(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.0%})"


def totals(trials: Sequence[Trial]) -> dict[str, str]:
    """Returns each measure by name, leaving out those to which no ticket applies."""
    results = Counter(trial.result for trial in trials)
    counts = {name.capitalize(): (results[name], len(trials)) for name in RESULTS}
    for name in ("category", "team"):
        known = [same[name] for trial in trials if name in (same := trial.agrees)]
        counts[f"Same {name} as the agents chose"] = sum(known), len(known)
    for name, urgent in (
        ("Marked urgent, and paged", True),
        ("Not marked urgent, but paged", False),
    ):
        marked = [t for t in trials if t.past.priority and (t.past.priority == "urgent") == urgent]
        counts[name] = sum(trial.result == "paged" for trial in marked), len(marked)
    return {name: share(count, total) for name, (count, total) in counts.items() if total}
