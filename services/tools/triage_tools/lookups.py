"""Runs a ticket's lookups in the profile's order, and leaves a receipt for each."""

import asyncio
import itertools
import time
from typing import Any

from jinja2 import UndefinedError

from triage_schemas.findings import Receipt
from triage_shared.profile.model import Lookup
from triage_shared.scope import Scope
from triage_tools.caller import Caller
from triage_tools.failure import ToolFailureError

_ANSWERED_ATTEMPTS = 3  # a server that answers with an error is not down: give up sooner


async def look_up(caller: Caller, scope: Scope, urgent: bool) -> tuple[Receipt, ...]:
    for name in scope.config.lookups:
        if (arguments := scope.arguments_for(name)) is not None:
            receipt = await _fetch(caller, scope, name, arguments, urgent)
            scope.add(receipt)
            if receipt.status == "failed":
                break
    return tuple(scope.receipts.values())


async def _fetch(
    caller: Caller, scope: Scope, name: str, arguments: dict[str, Any], urgent: bool
) -> Receipt:
    lookup, started = scope.config.lookups[name], time.monotonic()
    for attempt in itertools.count(1):
        blank = Receipt(
            id=name, tool=lookup.tool, arguments=arguments, status="not_found", attempts=attempt
        )
        try:
            return _read(scope, lookup, blank, await caller.call(lookup.tool, arguments, urgent))
        except ToolFailureError as failure:
            error = failure.error
        if error.kind == "refused" and _says_absent(lookup, error.message):
            return blank
        down = error.kind in ("timeout", "unreachable")
        if (
            urgent
            or not caller.worth_retrying(started)
            or not (down or attempt < _ANSWERED_ATTEMPTS)
        ):
            break
        await asyncio.sleep(min(0.1 * 2**attempt, 2))
    return blank.model_copy(update={"status": "failed", "error": error})


def _says_absent(lookup: Lookup, message: str) -> bool:
    """`Order not found` is an answer. `Tool not found` or a proxy's 404 is a failure."""
    ours = message.startswith("MCPError") or "unknown tool" in message.lower()
    return not ours and bool(lookup.not_found.search(message))


def _read(scope: Scope, lookup: Lookup, blank: Receipt, result: Any) -> Receipt:
    """The receipt for a result: the record, unless it is absent or someone else's."""
    complaint = result.get("error") if isinstance(result, dict) else result
    if isinstance(complaint, str) and complaint:
        raise ToolFailureError("refused", complaint)
    if not result or (isinstance(result, dict) and result.get("found") is False):
        return blank
    account = scope.config.account
    try:
        record = lookup.record({"result": result}) if lookup.record else result
        if not record:
            return blank
        if not isinstance(record, dict | list):
            raise ToolFailureError("bad_result", "the result is no record")
        receipt = blank.model_copy(update={"status": "ok", "result": record})
        scope.add(receipt)
        if lookup.expect and not lookup.expect(scope):
            return blank  # a near match is no match
        if account and account.lookup == blank.id:
            scope.account_id()
        if lookup.owner and str(lookup.owner(scope)) != scope.account_id():
            return blank.model_copy(update={"status": "withheld"})
    except (UndefinedError, TypeError, ValueError) as error:
        raise ToolFailureError("bad_result", f"the result has another shape: {error}") from None
    return receipt
