"""Holds every Redis command in Triage. Another database would replace this package alone.

The gateway and the language model are given `key_values` and `call_counter` by `bootstrap.py`. The
rest is the desk's, behind functions named for the domain.

A function that takes a `Store` reads at once. One that takes a `Change` is part of a transaction:
what it reads is guarded, and what it writes is committed with the rest or not at all.
"""

from triage_desk.storage import (
    access,
    archiving,
    corrections,
    files,
    help_desk,
    insights,
    ledger,
    outbox,
    paging,
    pointers,
    presence,
    queues,
    report,
    saved_replies,
    search,
    tickets,
)

__all__ = [
    "access",
    "archiving",
    "corrections",
    "files",
    "help_desk",
    "insights",
    "ledger",
    "outbox",
    "paging",
    "pointers",
    "presence",
    "queues",
    "report",
    "saved_replies",
    "search",
    "tickets",
]
