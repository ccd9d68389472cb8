"""`triage simulate`: one page of what a profile would have done, beside what the agents did."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from triage_cli.display import progress_bar
from triage_cli.inputs import read_inputs
from triage_cli.inputs.items import AcceptedInput
from triage_cli.masking import mask_personal
from triage_cli.onboarding.handling import Handled, read_handling
from triage_cli.onboarding.history import History, read_export
from triage_cli.onboarding.trial import RESULTS, Trial, share, totals, try_tickets
from triage_shared.errors import UserError
from triage_shared.profile import Profile

_MOST_LISTED = 1000  # This limit on each section keeps the page small enough for a browser.


@dataclass(frozen=True)
class Simulation:
    profiles: dict[str, Profile]  # One or two profiles are keyed by the names that the user gave.
    runs: list[list[Trial]]  # Each profile has one trial for every ticket.
    history: History

    @property
    def changed(self) -> list[tuple[Trial, ...]]:
        rows = zip(*self.runs, strict=True)
        return [row for row in rows if _verdict(row[0]) != _verdict(row[-1])]

    def cautions(self) -> Iterator[str]:
        tickets = self.history.tickets
        if undated := sum(not ticket.dated for ticket in tickets):
            yield (
                f"{share(undated, len(tickets))} have no date that can be read, so rules that "
                "count days judged them as if they came today."
            )
        keys = [_key(mask_personal(ticket.text, ticket.names)) for ticket in tickets]
        for name, profile in self.profiles.items():
            known = {_key(example.text) for example in profile.examples} - {()}
            if learned := sum(key in known for key in keys):
                yield (
                    f"{name} has learned from {share(learned, len(tickets))} of these tickets. "
                    "It will do less well on new ones."
                )
        if any(trial.decision.receipts for run in self.runs for trial in run):
            yield "Records were looked up as they are now, not as they were."
        for cause, places in self.history.left_out.items():
            yield f"{len(places):,} were left out as {cause}."
        yield from (f"Not read: {problem}." for problem in self.history.unread[:10])
        if len(self.history.unread) > 10:
            yield f"{len(self.history.unread) - 10:,} more were not read."


def _key(text: str) -> tuple[str, ...]:
    """Identifies a text by its first 20 lower-case words, which masking leaves alone."""
    return tuple(re.findall(r"(?<![\w\[-])[a-z]+(?![\w\]-])", text)[:20])


def _verdict(trial: Trial) -> tuple[object, ...]:
    """Returns the parts of a decision that are compared: its facts, but not the draft's wording."""
    decision = trial.decision
    reasons = [reason.code for reason in decision.reasons]
    actions = [(action.type, action.amount) for action in decision.actions]
    facts = [fact.text for fact in decision.facts] if decision.outcome == "drafted" else []
    return (
        trial.result,
        decision.category,
        decision.priority,
        decision.team,
        reasons,
        actions,
        facts,
    )


def _run(profile: Profile, paths: Sequence[Path], past: Sequence[Handled]) -> list[Trial]:
    """Reads the files again, because keeping their attachments in memory could take gigabytes."""
    wanted = {one.ticket.position: one for one in past}
    items = enumerate(read_inputs(paths, profile.config.local, past=True))
    pairs = (
        (wanted[n], item) for n, item in items if n in wanted and isinstance(item, AcceptedInput)
    )
    with progress_bar(len(past)) as advance:
        return asyncio.run(try_tickets(profile, pairs, advance))


def simulate(profiles: dict[str, Profile], paths: Sequence[Path], column: str | None) -> Simulation:
    if any(str(path) == "-" or path.is_fifo() for path in paths):
        raise UserError("simulate reads its tickets twice, so give it files and not a pipe")
    history = read_export(paths, next(iter(profiles.values())).config.local)
    past = read_handling(history.tickets, column).tickets
    return Simulation(profiles, [_run(one, paths, past) for one in profiles.values()], history)


def summary_rows(simulation: Simulation) -> list[tuple[str, ...]]:
    counts = [totals(run) for run in simulation.runs]
    return [(name, *(one[name] for one in counts)) for name in counts[0]]


def _sections(simulation: Simulation) -> dict[str, list[tuple[Trial, ...]]]:
    """Returns the report's sections. Each row is a ticket, with each profile's decision."""
    rows = list(zip(*simulation.runs, strict=True))
    sections = {"Decisions that change": simulation.changed} if len(rows[0]) > 1 else {}
    missed = [row for row in rows if row[0].past.priority == "urgent" and row[0].result != "paged"]
    sections |= {"Marked urgent, but not paged": missed} if missed else {}
    for result in sorted(RESULTS, key=lambda result: result != "paged"):
        sections[result.capitalize()] = [row for row in rows if row[0].result == result]
    return sections


def page(simulation: Simulation) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    by_category: dict[str, Counter[str]] = {}
    for trial in simulation.runs[0]:
        by_category.setdefault(trial.decision.category, Counter())[trial.result] += 1
    return pages.get_template("simulation.html").render(
        profiles=simulation.profiles,
        count=len(simulation.history.tickets),
        cautions=list(simulation.cautions()),
        summary=summary_rows(simulation),
        results=RESULTS,
        categories=sorted(by_category.items(), key=lambda pair: -pair[1].total()),
        sections=_sections(simulation),
        most=_MOST_LISTED,
    )
