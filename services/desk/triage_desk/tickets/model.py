"""Defines what the desk stores about a ticket. Times are seconds since the epoch."""

from datetime import date
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from triage_schemas.base import Priority
from triage_schemas.decision import Decision, Risk
from triage_schemas.delivery import OutboundFile
from triage_schemas.reply import Action, Caution, Draft

FORMAT = 2  # This is the format of a stored ticket. `upgrade` converts older ones to it.

State = Literal[
    "new", "triaged", "context_loaded", "draft_ready", "awaiting_customer", "resolved", "closed"
]
FiledKind = Literal["message", "again", "machine"]
ResolvedBy = Literal["check", "customer", "policy"]
DeadlineKind = Literal["first_reply", "resolve"]
PageReason = Literal["urgent", "untaken", "late", "backlog", DeadlineKind]
Comparison = Literal["same", "close", "different", "escalated"]
NoteKind = Literal["note", "reject", "wait", "handover"]

# After a reply has left, the matter is answered, waits for the customer, or stays with the team.
AfterReply = Literal["answered", "wait", "keep"]

CommitmentState = Literal[
    "reserved",  # It is approved, and Undo is still offered.
    "queued",  # It waits for the webhook.
    "calling",  # The webhook is being called.
    "manual",  # A person must carry it out.
    "unknown",  # The webhook may or may not have carried it out.
    "issued",
    "settled",
    "released",  # It did not happen.
]


class StoredModel(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


class PendingReply(StoredModel):
    """The draft that waits for a reviewer, worded as it will be sent."""

    draft: Draft
    actions: list[Action] = []
    warnings: list[Caution] = []
    blocked: bool = False
    edited: bool = False
    from_scratch: bool = False  # A reviewer wrote it when no draft was waiting.
    stale: bool = False
    overtaken: bool = False  # An agent has answered from the help desk.
    then: AfterReply = "answered"
    cc: list[str] = []
    files: list[OutboundFile] = []


class Approval(StoredModel):
    id: str
    by: str
    release_at: float
    then: AfterReply
    alerts_seen: int
    confirmed: list[str] | None = None  # These are the ids of the cautions that the reviewer saw.
    past_cap: bool = False
    failed_reads: int = 0  # It counts the failures to read the records at the end of the hold.


class ActionCommitment(StoredModel):
    """An approved action. Its id is the idempotency key, and names its entry in the ledger."""

    id: str
    action: Action
    pot: str
    approved_by: str
    state: CommitmentState = "reserved"
    receipt: str = ""
    detail: str = ""
    attempts: int = 0
    in_doubt: bool = False  # The outcome of some call was unknown.
    due_at: float | None = None


class SentReply(StoredModel):
    approval_id: str
    message_id: str
    draft: Draft
    by: str
    at: float
    then: AfterReply
    cc: list[str] = []
    files: list[OutboundFile] = []
    status: Literal["queued", "sent", "failed", "unknown", "bounced"] = "queued"


class StoredAgentReply(StoredModel):
    """A reply that an agent sent from the help desk, and how it compares with our draft."""

    id: str
    by: str
    at: float
    text: str
    comparison: Comparison | None = None


class SupportCase(StoredModel):
    """The work on a hard ticket. Its evidence is the ticket's messages, each with its decision."""

    id: str
    state: Literal["open", "waiting", "goodwill", "drafted", "ended"] = "open"
    opened_at: float


class TicketNote(StoredModel):
    by: str
    at: float
    text: str
    kind: NoteKind = "note"
    open: bool = True


class Deadlines(StoredModel):
    """The time to resolve is counted from `running_since`, on top of `used` business seconds."""

    started_at: float | None = None
    first_reply_at: float | None = None
    replied_at: float | None = None
    # It is None while waiting for the customer, and once the ticket has ended.
    resolve_at: float | None = None
    running_since: float | None = None
    used: float = 0
    missed: list[DeadlineKind] = []

    @property
    def running(self) -> dict[DeadlineKind, float]:
        times: dict[DeadlineKind, float | None] = {
            "first_reply": self.first_reply_at if self.replied_at is None else None,
            "resolve": self.resolve_at,
        }
        return {kind: at for kind, at in times.items() if at is not None}


class PendingPage(StoredModel):
    """A page that has not reached everyone yet. `reached` holds hashes of the URLs that took it."""

    why: PageReason
    due_at: float
    attempts: int = 0
    reached: list[str] = []
    failure: str = ""


class Tally(StoredModel):
    """The counts that a ticket has added to the report."""

    day: date
    category: str
    team: str
    counts: dict[str, int]


class Link(StoredModel):
    kind: Literal["duplicate", "duplicate_of"]
    ref: str


class FiledDecision(StoredModel):
    """A decision as it arrived. The kind `again` is a new run over messages already filed."""

    kind: FiledKind
    decision: Decision
    at: float
    opens_request: bool = False  # It starts a new request, and does not add to an earlier one.


class DeskTicket(StoredModel):
    ref: str
    ticket_id: str
    sender: str = ""
    customer_name: str = ""
    name_words: list[str] = []  # The search index holds these words of the customer's name.
    subject: str = ""
    excerpt: str = ""
    received_at: float
    written_at: float = 0  # The customer's latest message was received at this time.
    arrived_at: float = 0  # That message reached the desk at this time.
    last_words: str = ""
    records: list[str] = []  # The customer has named these identifiers.
    verified: bool = True
    set_aside: bool = False  # It is machine mail, a duplicate, or merged into another.
    unreadable: bool = False  # It is a dead letter.

    format: int = 1
    version: int = 0
    last_change: str = ""
    last_operation: str = ""
    updated_at: float = 0
    waiting_since: float = 0
    state: State = "new"
    resolved_by: ResolvedBy | None = None

    messages: int = 0
    current: int = 0  # This message holds the current decision.
    # This message holds the pipeline's decision, if the desk has revised it.
    basis: int | None = None
    decided_at: float = 0
    evidence_at: float = 0  # The current decision's records were read at this time.
    request_id: str = ""
    traceparent: str | None = None
    references: list[str] = []
    account: str | None = None
    category: str = ""
    priority: Priority = "normal"
    team: str = ""
    owner: str | None = None
    owned_at: float = 0
    risk: Risk = "low"
    reason: str = ""
    impact: str = ""
    corrected: bool = False
    signals: list[str] = []
    links: list[Link] = []
    alerts: list[str] = []
    notes: list[TicketNote] = []
    records_changed: str = ""

    asked: bool = False  # The request lacks a detail that only the customer can give.
    retriage: str | None = None  # This is the request id of a new run that is under way.
    fault: str = ""  # This fault was reproduced for the customer.
    fault_message: int = 0  # This message's decision reproduced the fault.
    investigation: str | None = None  # The ticket waits for this investigation's fix.
    reports: list[str] = []  # On an investigation, these tickets reported its fault.
    merged: list[int] = []  # The latest new run read these messages.
    merged_until: int = 0  # They were chosen from the messages before this one.
    case: SupportCase | None = None
    reply: PendingReply | None = None
    kept_actions: list[Action] = []  # These actions belonged to a draft whose wording was rejected.
    by_hand: list[str] = []  # A reviewer set the amount of these kinds of action.
    approval: Approval | None = None
    commitments: list[ActionCommitment] = []
    sent: list[SentReply] = []
    agent_replies: list[StoredAgentReply] = []

    wake_at: float | None = None
    follow_up_at: float | None = None
    close_at: float | None = None
    reminded: bool = False
    attached: list[str] = []  # Reviewers have added these blobs.

    deadlines: Deadlines = Field(default_factory=Deadlines)
    # It counts the drafts that were `unchanged`, `edited` or `rejected`.
    reviews: dict[str, int] = {}
    tally: Tally | None = None
    urgent_since: float | None = None
    pages: list[PendingPage] = []
    page_again_at: float | None = None
    repeats: int = 0  # It counts the repeated pages about an urgent ticket that nobody has taken.

    @property
    def ended(self) -> bool:
        return self.state in ("resolved", "closed")

    def count_review(self, result: Literal["unchanged", "edited", "rejected"]) -> None:
        self.reviews[result] = self.reviews.get(result, 0) + 1

    @property
    def needs_person(self) -> bool:
        waits = self.state == "awaiting_customer" or self.approval or self.wake_at
        return not (self.ended or waits)

    @property
    def reply_times(self) -> list[float]:
        """Returns the times of our replies, and of those that agents sent from the help desk."""
        return [sent.at for sent in self.sent] + [reply.at for reply in self.agent_replies]

    @property
    def untouched(self) -> bool:
        """Returns whether it is urgent, and nobody has taken or answered it since it became so."""
        since = self.urgent_since or 0
        seen = (self.owner and self.owned_at >= since) or any(
            at >= since for at in self.reply_times
        )
        return self.priority == "urgent" and self.needs_person and not seen

    @property
    def page_due_at(self) -> float | None:
        """Returns when the next page is due or the next deadline passes, whichever is first."""
        running = self.deadlines.running
        times = [at for kind, at in running.items() if kind not in self.deadlines.missed]
        times += [page.due_at for page in self.pages]
        return min(filter(None, [*times, self.page_again_at]), default=None)

    @property
    def answered(self) -> bool:
        waits = self.state in ("awaiting_customer", "resolved")
        return bool(waits and self.sent and self.sent[-1].then == "answered")

    @property
    def proposed(self) -> list[Action]:
        return self.reply.actions if self.reply else self.kept_actions

    @property
    def last_written(self) -> tuple[float, float]:
        """Orders tickets by their customers' latest messages."""
        return self.written_at or self.received_at, self.arrived_at

    @property
    def outstanding(self) -> list[ActionCommitment]:
        """Returns the approved actions that are not yet known to have happened."""
        return [c for c in self.commitments if c.state not in ("issued", "settled", "released")]

    @property
    def archivable(self) -> bool:
        """Returns whether the ticket has ended, and the desk has nothing left to do for it."""
        busy = self.outstanding or self.due_at or self.page_due_at
        return self.ended and self.format == FORMAT and not busy

    @property
    def due_at(self) -> float | None:
        """Returns when the ticket's next timer fires."""
        times = [self.wake_at, self.follow_up_at, None if self.outstanding else self.close_at]
        times.append(self.approval.release_at if self.approval else None)
        return min((time for time in times if time is not None), default=None)


class ArchivePlaceholder(DeskTicket):
    """Stands in a list for an archived ticket that cannot be read. `reason` says why."""


class AuditEntry(StoredModel):
    at: float
    who: str
    what: str
    detail: str = ""
    moves: list[State] = []
    before: dict[str, str] = {}
    after: dict[str, str] = {}


class TicketHistory(NamedTuple):
    ticket: DeskTicket
    messages: list[FiledDecision]
    audit: list[AuditEntry]

    @property
    def automated(self) -> bool:
        """Returns whether machine mail opened the ticket."""
        return any(filed.decision.automated for filed in self.messages[:1])


class IndexedUnder(NamedTuple):
    """Everything that may lead to a ticket in the search index, and the blobs that it holds."""

    ticket_ids: set[str]
    words: set[str]
    blobs: set[str]


class Correction(StoredModel):
    text: str
    category: str
    priority: Priority
    team: str
    reply: str = ""  # This is the reply that a reviewer wrote and sent.
