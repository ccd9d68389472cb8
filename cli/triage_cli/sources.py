"""The tickets that `run` and `send` are given: files, bundled examples, or one typed by hand."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from triage_cli.inputs import BadInput, read_inputs, ticket_by_hand
from triage_schemas import topics
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.records import Record


def _examples(profile: Profile, ids: Sequence[str]) -> list[Record]:
    path = profile.folder / "cases.jsonl"
    lines = path.read_bytes().splitlines() if path.is_file() else []
    tickets = {t["id"]: t for t in (json.loads(line)["ticket"] for line in lines if line.strip())}
    if unknown := [name for name in ids if name not in tickets]:
        known = f"its ids run from {min(tickets)} to {max(tickets)}" if tickets else "it has none"
        raise UserError(f"{profile.config.name} has no case {unknown[0]}; {known}")
    return [Record(topics.INBOUND, json.dumps(tickets[name]).encode()) for name in ids]


def tickets_from(
    profile: Profile,
    paths: Sequence[str] | None,
    cases: Sequence[str] | None,
    text: str | None,
    pdfs: Sequence[Path] | None,
    sender: str | None,
    subject: str,
) -> Iterator[Record | BadInput]:
    if not (paths or cases or text or pdfs or subject):
        raise UserError("give files to read, `-` for standard input, --case or --text")
    if cases:
        yield from _examples(profile, cases)
    if text or pdfs or subject:
        yield ticket_by_hand(text or "", pdfs or [], sender, subject)
    yield from read_inputs(paths or [])
