"""Reads the records behind a decision again, through the tools service's own client."""

from collections.abc import Collection

from triage_desk.errors import ServiceUnavailableError
from triage_gate.revision import DecisionScope
from triage_schemas.decision import Decision
from triage_schemas.findings import Receipt
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_tools.caller import Caller
from triage_tools.lookups import look_up

PATIENCE_SECONDS = 1  # A reviewer is waiting, and can try again.


class RecordReader:
    """Reads the business's records. The caller connects at the first lookup."""

    def __init__(self, profile: Profile, caller: Caller) -> None:
        self._profile, self._caller = profile, caller

    async def read(self, decision: Decision, also: Collection[str] = ()) -> tuple[Receipt, ...]:
        """Repeats the decision's lookups, and makes those in `also`.

        Raises `ServiceUnavailableError` if one fails.
        """
        wanted = {*also, *(receipt.id for receipt in decision.receipts)}
        scope = DecisionScope(self._profile, decision, (), wanted=wanted)
        try:
            receipts = await look_up(self._caller, scope, urgent=False)
            problems = [receipt.error.message for receipt in receipts if receipt.error]
        except UserError as error:
            problems = [str(error)]
        if problems:
            raise ServiceUnavailableError(
                f"Nothing was done, because the records cannot be read right now ({problems[0]}). "
                "Try again in a moment."
            )
        return receipts
