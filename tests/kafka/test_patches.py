"""What goes wrong without the patches to libraries."""

import imaplib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from deploy.local_redis import LocalRedis
from triage_desk.storage.redis_client import UNAVAILABLE, open_redis
from triage_shared.patches import allow_long_imap_lines
from triage_shared.runtime.settings import Settings


async def test_redis_that_refuses_writes_counts_as_unavailable(tmp_path):
    with LocalRedis(tmp_path / "redis") as server:
        async with open_redis(Settings(redis_url=server.url)) as redis:
            await redis.config_set("min-replicas-to-write", 1)
            with pytest.raises(UNAVAILABLE):
                await redis.set("key", "value")


def test_a_search_of_a_very_large_mailbox_is_read():
    uids = " ".join(map(str, range(1, 200_001))).encode()

    def answer(server):
        with server.accept()[0] as client, client.makefile("rb") as commands:
            client.sendall(b"* PREAUTH ready\r\n")
            for command in commands:
                data = b"SEARCH " + uids if b"SEARCH" in command else b"CAPABILITY IMAP4rev1"
                client.sendall(b"* %b\r\n%b OK done\r\n" % (data, command.split()[0]))

    allow_long_imap_lines()
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        pool.submit(answer, server)
        with imaplib.IMAP4(*server.getsockname(), timeout=60) as imap:
            imap.select()
            assert imap.uid("SEARCH", "ALL") == ("OK", [uids])
