"""Tells the user what `init` took, what it left and why, how well that works, and what is next."""

import shlex
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from triage_classifier.validation import accuracy, confusions, coverage
from triage_cli.onboarding.estimate import FEWEST, Estimate
from triage_cli.onboarding.handling import Handling
from triage_cli.onboarding.start import Plan, ProfileSources
from triage_cli.onboarding.trial import totals
from triage_cli.terminal import printable
from triage_shared.profile import Profile


def _some(things: Sequence[object], most: int = 8) -> str:
    more = f" and {len(things) - most:,} more" * (len(things) > most)
    return ", ".join(map(str, things[:most])) + more


def _from_tickets(profile: Profile, plan: Plan, handling: Handling) -> Iterator[str]:
    config, counts = profile.config, Counter(one.label for one in plan.examples)
    yield f"{len(plan.rows):,} past tickets as examples, with personal details masked."
    if handling.topics:
        sizes = [f"{label} ({count:,})" for label, count in counts.most_common()]
        yield f"{len(counts)} categories from `{handling.topics.name}`: {_some(sizes, 15)}."
    if handling.merged:
        yield f"As misspelt: {_some([f'{a} for {b}' for a, b in handling.merged.items()])}."
    if handling.group_column:
        on_call = f"{profile.on_call_team} is on call"
        yield f"Teams from `{handling.group_column}`: {_some(list(config.teams))}; {on_call}."
    raised = [
        f"{n} is {c.priority}" for n, c in config.categories.items() if c.priority != "normal"
    ]
    if plan.teaches_urgency:
        urgent = sum(one.priority == "urgent" for one in plan.examples)
        raised.append(f"{urgent:,} urgent tickets teach what else to page for")
    if raised:
        yield f"From `{handling.priority_column}`: {_some(raised)}."
    if own := next((rule for rule in config.rules if rule.id == "own_record"), None):
        shapes = _some([field.format.replace("{}", "…") for field in config.fields.values()])
        where = _some(own.categories)
        yield f"References like {shapes}, which send a ticket to a person in {where}."
    if replies := sum(bool(row.get("reply")) for row in plan.rows):
        yield f"{replies:,} agents' replies, masked. They are never sent as they stand."


def _taken(profile: Profile, plan: Plan, sources: ProfileSources) -> Iterator[str]:
    if plan.handling:
        yield from _from_tickets(profile, plan, plan.handling)
    if read := [article for article in sources.articles if article.passages]:
        passages = sum(len(article.passages) for article in read)
        yield f"{len(read):,} articles from {sources.docs}, as {passages:,} passages."
    local, address = profile.config.local, "".join(profile.config.mail.addresses)
    written = f"{local.money(1234.5)} and {local.written_date('2027-01-22')}"
    yield f"Replies write {written}. Days are counted in {local.zone}."
    if address:
        yield f"{address} as the address that customers write to."


def _unused_columns(plan: Plan, handling: Handling) -> Iterator[str]:
    column, priorities = handling.priority_column, [one.priority for one in plan.examples]
    if column and not any(priorities):
        yield f"`{column}`: its values are not names such as Low, High or Urgent."
    elif "urgent" in priorities and not plan.teaches_urgency:
        count = priorities.count("urgent")
        yield (
            f"Paging for tickets like the {count:,} that were marked urgent: they are too few, too "
            "many or too unlike each other to learn from. Danger is still found and paged."
        )
    used = {column, handling.group_column, handling.topics and handling.topics.name}
    if unused := list(
        {name: 0 for one in plan.examples for name in one.ticket.columns if name not in used}
    ):
        yield f"The other columns, which a new ticket does not have: {_some(unused, 12)}."


def _left(plan: Plan, sources: ProfileSources) -> Iterator[str]:
    if history := sources.history:
        for cause, places in history.left_out.items():
            yield f"{len(places):,} {cause}: {_some(places, 5)}."
        yield from (f"{problem}." for problem in history.unread[:10])
        if len(history.unread) > 10:
            yield f"{len(history.unread) - 10:,} more that could not be read."
    if plan.handling:
        yield from _unused_columns(plan, plan.handling)
    yield from (
        f"{article.file} {article.problem}." for article in sources.articles if article.problem
    )


def _measured(profile: Profile, estimate: Estimate | None) -> Iterator[str]:
    if not estimate:
        yield f"Nothing is measured: that takes at least {FEWEST} past tickets."
        return
    guesses, least = estimate.guesses, profile.config.classifier.min_confidence
    if len(profile.config.categories) > 1:
        covered, error = coverage(guesses, least)
        yield (
            f"Category: {accuracy(guesses):.0%} of {len(guesses):,} tickets get the agents' label, "
            f"in {estimate.folds} folds. A label that was wrong counts as a miss."
        )
        yield (
            f"`min_confidence` is {least:g}: {covered:.0%} reach it, "
            f"and {1 - error:.0%} of those agree."
        )
        if mixed := [f"{a} for {b} ({n})" for (b, a), n in confusions(guesses)[:3] if n > 1]:
            yield f"Most often mistaken: {_some(mixed)}."
    counts = totals(estimate.trials)
    # Cross-validation measures this on more tickets.
    counts.pop("Same category as the agents chose", None)
    yield from (f"{name}: {count}." for name, count in counts.items() if name != "Set aside")


def _next(
    profile: Profile, plan: Plan, sources: ProfileSources, folder: Path, export: Path | None
) -> Iterator[str]:
    config, named = profile.config, f"--profile {shlex.quote(str(folder))}"
    yield f"Try it: triage run {named} --text 'Your words here'"
    if export:
        yield f"Read what it would have done: triage simulate {shlex.quote(str(export))} {named}"
    if plan.handling and (candidates := plan.handling.candidates):
        start = "For other categories" if plan.handling.topics else "No column is plainly the topic"
        yield f"{start}: start again with --label-column and one of {_some(candidates, 5)}."
    elif len(config.categories) == 1:
        yield "All tickets have one category. Labelled past tickets, in --examples, give more."
    counts = Counter(one.label for one in plan.examples)
    if rare := [label for label, count in counts.items() if count < 5]:
        yield f"Add examples, as fewer than 5 are too few to learn from: {_some(rare)}."
    if not sources.docs:
        yield f"Nothing is drafted until there are help articles. Put them in {folder / 'help'}."
    if not config.timezone:
        yield f"Set `timezone` and `locale` in {folder / 'profile.yaml'}."
    if not config.mail.addresses:
        yield f"Put your support address in `mail.addresses`, in {folder / 'profile.yaml'}."
    yield f"Go live: make up PROFILE={shlex.quote(str(folder))}"


def _print_section(title: str, lines: Iterable[str]) -> None:
    """Prints wrapped lines under a title. One that ends in a command stays whole, for copying."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for number, line in enumerate(map(printable, lines)):
        if not number:
            print(f"\n{title}")
        room = width if line.endswith(".") else sys.maxsize
        print(textwrap.fill(line, room, initial_indent="  ", subsequent_indent="    "))


def print_account(
    profile: Profile,
    plan: Plan,
    sources: ProfileSources,
    estimate: Estimate | None,
    export: Path | None,
) -> None:
    _print_section("Taken", _taken(profile, plan, sources))
    _print_section("Left out", _left(plan, sources))
    if sources.history:
        _print_section("On your own tickets, held out from learning", _measured(profile, estimate))
    _print_section("Next", _next(profile, plan, sources, profile.folder, export))
