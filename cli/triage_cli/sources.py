"""The tickets that `run` and `send` are given: files, bundled examples, or one typed by hand."""

import itertools
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from triage_cli.inputs import read_inputs, ticket_by_hand
from triage_cli.inputs.items import AcceptedInput, Item, to_record
from triage_cli.terminal import printable
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.text.tables import filled_lines, read_text


def _examples(profile: Profile, ids: Sequence[str]) -> list[Item]:
    path = profile.folder / "cases.jsonl"
    tickets = {}
    for number, line in filled_lines(read_text(path) if path.is_file() else ""):
        try:
            if "id" in (ticket := json.loads(line)["ticket"]):
                tickets[str(ticket["id"])] = ticket
        except (ValueError, LookupError, TypeError):
            raise UserError(f"{path}:{number}: a case is a JSON object with a `ticket`") from None
    if unknown := [name for name in ids if name not in tickets]:
        known = f"its ids run from {min(tickets)} to {max(tickets)}" if tickets else "it has none"
        raise UserError(f"{profile.config.name} has no case {unknown[0]}; {known}")
    return [to_record(json.dumps(tickets[name]).encode()) for name in ids]


def _naming_undated(items: Iterable[Item]) -> Iterator[Item]:
    """Warns once for each export with undated tickets, because date rules would use today."""
    named = set()
    for item in items:
        export = item.exported if isinstance(item, AcceptedInput) and not item.dated else None
        if export and export.file not in named:
            named.add(export.file)
            print(
                f"triage: {printable(export.file)}, line {export.line}, has no date. Such tickets "
                "are judged as if they came today; a `received_at` column would date them.",
                file=sys.stderr,
            )
        yield item


def tickets_from(
    profile: Profile | None,
    paths: Sequence[str] | None,
    cases: Sequence[str] | None,
    text: str | None,
    pdfs: Sequence[Path] | None,
    sender: str | None,
    subject: str,
) -> Iterator[Item]:
    """Returns the tickets. Bad options raise at once, but files are read only when iterated."""
    if not (paths or cases or text or pdfs or subject):
        raise UserError("give files to read, `-` for standard input, --case or --text")
    if cases and not profile:
        raise UserError("--case needs the --profile that holds it")
    given = _examples(profile, cases) if profile and cases else []
    if text or pdfs or subject:
        given.append(ticket_by_hand(text or "", pdfs or [], sender, subject))
    elif sender:
        raise UserError("--from goes with --text; a file or a case names its own sender")
    read = read_inputs(paths or [], profile.config.local if profile else None)
    return itertools.chain(given, _naming_undated(read))
