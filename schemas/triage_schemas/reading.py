"""The typed reading of a ticket: what each sentence does, and the details that it gives."""

from typing import Literal, get_args

from pydantic import Field

from triage_schemas.base import Model

Stance = Literal[
    "do", "status", "question", "problem", "conditional", "withdraw", "thanks", "confirm", "open"
]
Act = Literal["refund", "credit", "return", "exchange", "cancel", "address", "date"]
Qualifier = Literal["second", "partial", "elsewhere", "sent_back", "preference", "formula"]
NoRequest = Literal["pitch", "machine", "injection"]
Danger = Literal["injury", "fire", "hazard", "violence", "stranded", "security"]
Tag = Literal[Stance, Act, Qualifier, NoRequest, Danger, "foreign"]
Role = Literal[
    "wanted",
    "kept",
    "named",
    "all",
    "count",
    "kept_count",
    "new_address",
    "old_address",
    "new_date",
    "sum",
    "other_sum",
    "own",
    "other",
]

STANCES: tuple[Stance, ...] = get_args(Stance)
ACTS: tuple[Act, ...] = get_args(Act)
DANGERS: tuple[Danger, ...] = get_args(Danger)
TAGS: tuple[Tag, ...] = get_args(Tag)
ROLES: tuple[Role, ...] = get_args(Role)


class Mention(Model):
    """A phrase that names an item, a count, an address, a date, a sum or an identifier."""

    role: Role
    text: str
    confidence: float
    start: int = Field(description="Where it begins in its sentence.")


class Statement(Model):
    """One sentence. Its stance and its act together make a request, such as `do` and `refund`."""

    text: str
    place: Literal["subject", "body", "enclosed"] = "body"
    tags: dict[Tag, float] = Field({}, description="How likely each tag is, from 0 to 1.")
    mentions: tuple[Mention, ...] = ()

    def score(self, *tags: Tag) -> float:
        """Returns how likely it is that the sentence has all of these tags."""
        found = self.tags
        return found.get(tags[0], 0) if len(tags) == 1 else min(found.get(tag, 0) for tag in tags)


class Reading(Model):
    """The sentences of a ticket in which a reader found something."""

    statements: tuple[Statement, ...] = ()
    by: Literal["model", "language_model"] = "model"

    def score(self, *tags: Tag) -> float:
        """Returns how likely it is that at least one sentence has all of these tags."""
        return max((statement.score(*tags) for statement in self.statements), default=0)

    def best(self, *tags: Tag) -> Statement:
        """Returns the sentence that scores highest for these tags. The reading must have one."""
        return max(self.statements, key=lambda statement: statement.score(*tags))

    def mentions(self, *roles: Role) -> list[Mention]:
        return [m for statement in self.statements for m in statement.mentions if m.role in roles]
