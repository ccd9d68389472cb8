"""What a service is given to run on: the bus, its health and the signal to stop."""

import asyncio
from collections.abc import Sequence

from triage_shared.kafka.bus import BusError
from triage_shared.kafka.member import Member
from triage_shared.kafka.worker import Handler, Job, WorkerContext


class Runtime(WorkerContext):
    async def consume(
        self,
        group: str,
        topics: Sequence[str],
        handler: Handler,
        *,
        rescue: Handler | None = None,
        retry_on: tuple[type[Exception], ...] = (),
        max_records: int = 256,
    ) -> None:
        """Hands batches to `handler` until `stopping` is set, committing each after it returns.

        An exception in `retry_on` repeats the batch; any other comes out with the batch not
        committed. A record that keeps killing the process goes to `rescue`, or to the dead letters.
        """
        try:
            await Member(self, Job(group, topics, handler, rescue, retry_on, max_records)).run()
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            # A task group would take the cancellation for a clean end, and keep running.
            raise BusError(f"a library cancelled the {group} consumer") from None
