"""What the desk publishes for other systems. The latest value for a key replaces earlier ones."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from triage_schemas.base import Model, Priority


class SignalExample(Model):
    ticket_id: str
    ref: str = Field(description="The ticket's reference at the desk.")
    subject: str
    excerpt: str


class ProductSignal(Model):
    """The value on `tickets.product-signals`, keyed by `id`: a problem that customers share."""

    schema_version: Literal[1] = 1
    id: str
    category: str
    topic: str = Field(description="A product, a shared record or a signal; empty for none.")
    active: bool = Field(description="False once too few customers are left in the window.")
    tickets: int = Field(description="In the last `window_days`.")
    customers: int = Field(description="Different senders among the latest 50 tickets.")
    window_days: int
    examples: tuple[SignalExample, ...]
    at: datetime


class OpenIssue(Model):
    ticket_id: str
    ref: str = Field(description="The ticket's reference at the desk.")
    subject: str
    category: str
    priority: Priority
    state: str
    team: str
    impact: str
    received_at: datetime


class AccountHealth(Model):
    """The value on `tickets.account-health`, keyed by `account`."""

    schema_version: Literal[1] = 1
    account: str
    status: Literal["healthy", "watch", "at_risk"]
    open_count: int
    open_issues: tuple[OpenIssue, ...] = Field(description="At most 50, most urgent first.")
    at: datetime
