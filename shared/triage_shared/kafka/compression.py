"""Compresses at lz4's own default level.

aiokafka uses level 9, on the event loop, and has no option for it. A scanned page then holds up
every other ticket for 14 ms instead of half a millisecond, and comes out 1% smaller.
"""

from aiokafka import codec


def compress_quickly() -> None:
    codec.lz4_encode.__defaults__ = (1,)
