"""Every topic, what it carries, and who reads and writes it."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel

from triage_schemas import topics
from triage_schemas.dead_letter import DeadLetter
from triage_schemas.decision import Decision
from triage_schemas.delivery import Delivery, Outbound
from triage_schemas.gap import Gap
from triage_schemas.help_desk import AgentReply, Note
from triage_schemas.inbound import InboundTicket
from triage_schemas.insights import AccountHealth, ProductSignal
from triage_schemas.ticket import Ticket
from triage_shared.errors import UserError
from triage_shared.runtime.stages import STAGES


class Group(NamedTuple):
    """A consumer group."""

    name: str
    service: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]


# A stage sends a ticket back to the start when the profile has changed since it was extracted.
STAGE_GROUPS = tuple(
    Group(s.name, s.service, (s.reads,), (*s.writes, *[topics.INBOUND] * (s.takes is Ticket)))
    for s in STAGES
)
DESK_GROUP = Group(
    "desk",
    "desk",
    (*topics.DECISIONS, topics.DELIVERIES, topics.AGENT_REPLIES),
    (topics.OUTBOX, topics.NOTES, topics.INBOUND, topics.PRODUCT_SIGNALS, topics.ACCOUNT_HEALTH),
)
GROUPS = (  # The groups are listed in the order in which records flow through them.
    *STAGE_GROUPS,
    Group(
        "gateway",
        "gateway",
        (topics.OUTBOX,),
        (topics.INBOUND, topics.DELIVERIES, topics.AGENT_REPLIES),
    ),
    Group("gateway-notes", "gateway", (topics.NOTES,), ()),
    DESK_GROUP,
    # This group is separate, so that a flood of dead letters delays no ticket.
    Group("desk-dead-letters", "desk", (topics.DEAD_LETTER,), ()),
)
SERVICES = tuple(dict.fromkeys(group.service for group in GROUPS))

TOPICS: dict[str, type[BaseModel]] = {
    **{stage.reads: stage.takes for stage in STAGES},
    topics.INBOUND: InboundTicket,
    **dict.fromkeys(topics.DECISIONS, Decision),
    topics.DEAD_LETTER: DeadLetter,
    topics.OUTBOX: Outbound,
    topics.DELIVERIES: Delivery,
    topics.NOTES: Note,
    topics.AGENT_REPLIES: AgentReply,
    topics.PRODUCT_SIGNALS: ProductSignal,
    topics.ACCOUNT_HEALTH: AccountHealth,
    topics.GAPS: Gap,
}
# Each journal is keyed by the service whose Redis keys it copies. Its records are not JSON.
JOURNALS = {"desk": topics.DESK_JOURNAL, "gateway": topics.GATEWAY_JOURNAL}
# These topics have one partition, and their records never expire.
LASTING = (topics.GAPS, *JOURNALS.values())


def check_services(names: Iterable[str]) -> None:
    for name in names:
        if name not in SERVICES:
            raise UserError(f"`{name}` is not a service; the services are {', '.join(SERVICES)}")
