"""Hands over inputs in batches as they come, in flat memory."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterable

from triage_cli.inputs.items import AcceptedInput, BadInput, Item

Complain = Callable[[object], None]

_BYTES = 4_000_000
_LINGER = 0.02  # Tickets from a slow pipe wait this many seconds for their batch to fill.


class _Reader:
    """Reads in a thread of its own, so that a silent pipe holds up neither output nor Ctrl-C."""

    def __init__(self, inputs: Iterable[Item], complain: Complain, most: int) -> None:
        self._changed, self._most = threading.Condition(), most
        self._batch: list[AcceptedInput] = []
        self._size = 0
        self._read_all = False
        self.error: Exception | None = None
        threading.Thread(target=self._read, args=(inputs, complain), daemon=True).start()

    def _is_full(self) -> bool:
        return len(self._batch) == self._most or self._size > _BYTES

    def _read(self, inputs: Iterable[Item], complain: Complain) -> None:
        try:
            for item in inputs:
                if isinstance(item, BadInput):
                    complain(item)
                else:
                    self._add(item)
        except Exception as error:
            self.error = error
        with self._changed:
            self._read_all = True
            self._changed.notify()

    def _add(self, item: AcceptedInput) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_full())
            self._batch.append(item)
            self._size += len(item.value)
            if self._is_full():
                self._changed.notify()

    def take(self) -> list[AcceptedInput] | None:
        """Waits briefly for a batch to fill and returns it, or None once the input has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_full() or self._read_all, _LINGER)
            batch, self._batch, self._size = self._batch, [], 0
            self._changed.notify()
            return None if self._read_all and not batch else batch


async def batches_of(
    inputs: Iterable[Item], complain: Complain, most: int
) -> AsyncIterator[list[AcceptedInput]]:
    """Yields batches of up to `most` tickets, and empty ones while no input arrives."""
    reader = _Reader(inputs, complain, most)
    while (batch := await asyncio.to_thread(reader.take)) is not None:
        yield batch
    if reader.error:
        raise reader.error
