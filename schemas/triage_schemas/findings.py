"""What the classifier and the lookups found."""

from typing import Literal

from pydantic import Field, JsonValue

from triage_schemas.base import Model, Priority
from triage_schemas.reading import Reading
from triage_schemas.reply import Fact

ToolErrorKind = Literal["timeout", "unreachable", "refused", "bad_result", "not_allowed"]


class Mark(Model):
    """A request or a signal, and the sentence behind it."""

    name: str
    score: float
    sentence: str
    by: Literal["model", "lexicon", "language_model"] = "model"


class Excerpt(Model):
    """Words of a help article, or a numbered policy line, that bear on a ticket."""

    id: str = Field(description="The file and the passage's number, or the policy line's id.")
    file: str
    heading: str = ""
    text: str
    url: str | None = None
    confidence: float = Field(description="How likely it is to answer the ticket.")

    def as_facts(self, read_more: str) -> tuple[Fact, ...]:
        """Returns the words and, if the article has an address, `read_more` followed by it."""
        source = f"policy:{self.file}#{self.id.rpartition('#')[2]}"
        words = Fact(id=self.id, text=self.text, source=source)
        if not self.url:
            return (words,)
        return words, Fact(id=f"{self.file}#link", text=f"{read_more} {self.url}", source=source)


class PastReply(Model):
    """What the team wrote to another customer. It is for a reviewer to adapt, and never sent."""

    question: str
    reply: str


class Classification(Model):
    category: str
    confidence: float
    priority: Priority
    in_scope: bool = True
    requests: tuple[Mark, ...] = Field((), description="Each category asked for, winner first.")
    signals: tuple[Mark, ...] = ()
    dangers: tuple[Mark, ...] = Field((), description="Named by kind. Any makes it urgent.")
    possible_danger: Mark | None = Field(None, description="Too unsure to page, or to draft.")
    reading: Reading | None = None
    language: str = Field("en", description="The ticket's, as a BCP 47 code.")
    doubts: tuple[str, ...] = Field((), description="Why the result should not be acted on.")
    answers: tuple[str, ...] = Field((), description="Ids of the lines or passages that answer it.")
    passages: tuple[Excerpt, ...] = Field(
        (), description="The closest, whether or not they answer."
    )
    past_replies: tuple[PastReply, ...] = Field((), description="Replies to similar tickets.")


class ToolError(Model):
    kind: ToolErrorKind
    message: str


class Receipt(Model):
    """One tool call. Someone else's record is `withheld`: its content goes no further."""

    id: str = Field(description="The lookup's name in the profile.")
    tool: str
    arguments: dict[str, JsonValue]
    status: Literal["ok", "not_found", "withheld", "failed"]
    attempts: int = 1
    result: JsonValue = None
    error: ToolError | None = None

    @property
    def source(self) -> str:
        """Returns the `source` with which a fact cites this call."""
        return f"tool:{self.tool}#{self.id}"

    @property
    def call(self) -> str:
        return f"{self.tool}({', '.join(map(str, self.arguments.values()))})"
