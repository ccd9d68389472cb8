"""Reads `policies/*.md`: what customers may be told, one citable statement a line."""

import re
from dataclasses import dataclass
from pathlib import Path

from triage_schemas.reply import Fact
from triage_shared.errors import UserError
from triage_shared.text.tables import read_text

_ITEM = re.compile(r"\s*[-*+•]\s+(.*\S)")
_STATEMENT = re.compile(r"(?:\d+[.)]\s+)?\**([A-Za-z][A-Za-z0-9]*-\d+)\**([.:]?)\**\s+(.+)")

# This matches an id at a line's start, or in a backticked example. In prose, a line may start
# with a word such as COVID-19, so an id with no stop after it needs a capital to follow.
_NUMBERED = re.compile(
    r"(?:^|`)[ \t]*(?:[-*+•]\s+)?(?:\d+[.)]\s+)?\**[A-Za-z][A-Za-z0-9]*-\d+\**"
    r"(?:[.:]\**[ \t]+\S|[ \t]+[A-Z])",
    re.MULTILINE,
)


@dataclass(frozen=True)
class PolicyLine:
    id: str
    text: str
    file: str

    def as_fact(self) -> Fact:
        return Fact(id=self.id, text=self.text, source=f"policy:{self.file}#{self.id}")


def is_policy_file(path: Path) -> bool:
    """Returns whether a file in `policies/` holds numbered lines. Any other is an article."""
    if path.suffix.lower() != ".md":
        return False
    try:
        return bool(_NUMBERED.search(read_text(path)))
    except (UserError, OSError):
        return True  # `read_policies` reports the error.


def read_policies(folder: Path, problems: list[str]) -> dict[str, PolicyLine]:
    lines: dict[str, PolicyLine] = {}
    for path in sorted((folder / "policies").glob("[!.]*.[mM][dD]")):
        if not is_policy_file(path):
            continue
        try:
            rows = read_text(path).splitlines()
        except (UserError, OSError) as error:
            problems.append(str(error))
            continue
        last: PolicyLine | None = None
        margin = 0  # The last statement began at this indent.
        for number, row in enumerate(rows, 1):
            item = _ITEM.match(row)
            statement = _STATEMENT.fullmatch(item[1] if item else row.strip())
            indent = len(row) - len(row.lstrip())
            if statement and last and indent > margin and not (item or statement[2]):
                # The row is a wrapped line that starts with a word such as COVID-19.
                statement = None
            place = f"policies/{path.name}:{number}"
            if statement and statement[1] in lines:
                problems.append(f"{place}: {statement[1]} is already in {lines[statement[1]].file}")
            elif statement:
                last = lines[statement[1]] = PolicyLine(statement[1], statement[3], path.name)
                margin = indent
            elif item:
                problems.append(f"{place}: a statement starts with its id, as in `- RET-1. Text`")
            # The row continues the last statement.
            elif last and row.strip() and not row.startswith("#"):
                last = lines[last.id] = PolicyLine(last.id, f"{last.text} {row.strip()}", path.name)
            else:
                last = None
    return lines
