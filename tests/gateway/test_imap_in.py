import asyncio
import io
from datetime import UTC, datetime, timedelta

import pytest

from tests.gateway.dovecot import SECRET, running_dovecot
from tests.gateway.support import AUTH_HOST, mail, until
from triage_desk.storage.redis_client import key_prefix, open_redis
from triage_gateway.channels.mail import imap_in, imap_seen
from triage_gateway.channels.mail.imap_client import ImapClient
from triage_shared.runtime.arrivals import accept, digest
from triage_shared.runtime.settings import Settings

LONG_AGO = datetime(2020, 3, 4, 5, 6, 7, tzinfo=UTC)


@pytest.fixture
def dovecot(tls):
    with running_dovecot(tls) as server:
        yield server


async def contents(running, count):
    return [record.value for record in await running.inbound(count)]


async def test_unread_and_new_mail_is_taken_once_across_restarts_of_either_side(gateway, dovecot):
    dovecot.deliver(mail("history"), r"\Seen", LONG_AGO)
    dovecot.deliver(mail("waiting"), when=LONG_AGO)
    async with gateway(**dovecot.settings) as running:
        (waiting,) = map(accept, await running.inbound(1))
        dovecot.kill()
        await until(lambda: "imap" in running.runtime.health.problems())
        dovecot.start()
        dovecot.deliver(mail("after the outage"))
        await running.inbound(2)
        await until(lambda: not running.problems())
    dovecot.deliver(mail("opened by a colleague"), r"\Seen")
    async with gateway(**dovecot.settings) as running:
        taken = await contents(running, 3)
    assert taken == [mail("waiting"), mail("after the outage"), mail("opened by a colleague")]
    assert waiting.received_at == LONG_AGO
    with dovecot.session() as client:
        assert b"MESSAGES 4 UNSEEN 2" in client.status("INBOX", "(MESSAGES UNSEEN)")[1][0]


async def test_a_rebuilt_folder_loses_nothing_and_repeats_nothing(gateway, dovecot):
    def build(*bodies):
        with dovecot.session() as client:
            client.delete("Help")
            client.create("Help")
        for body in bodies:
            dovecot.deliver(mail(body), r"\Seen" if body == "read" else "", folder="Help")
        dovecot.deliver(mail("history"), r"\Seen", LONG_AGO, folder="Help")

    build("one", "two")
    async with gateway(**dovecot.settings, imap_folder="Help") as running:
        await running.inbound(2)
    build("read", "new", "two", "one")
    async with gateway(**dovecot.settings, imap_folder="Help") as running:
        dovecot.deliver(mail("last"), folder="Help")
        taken = await contents(running, 5)
    assert taken == [mail(body) for body in ("one", "two", "read", "new", "last")]


async def test_a_message_is_forgotten_some_time_after_it_leaves_the_folder(
    gateway, dovecot, monkeypatch
):
    monkeypatch.setattr(imap_in, "_PRUNE_SECONDS", 0)
    bodies = ("archived", "kept", "taken by 0.3.0")
    archived, kept, earlier = (digest(mail(body)).encode() for body in bodies)
    async with gateway(**dovecot.settings) as running, open_redis(Settings(), text=False) as redis:
        prefix = key_prefix(Settings(), "gateway")

        async def seen_once(condition):
            async with asyncio.timeout(30):
                while not condition(seen := await redis.hgetall(f"{prefix}imap-seen")):
                    await asyncio.sleep(0.05)
            return seen

        await redis.sadd(f"{prefix}imap-taken", earlier)
        for body in bodies:
            dovecot.deliver(mail(body))
        await seen_once(lambda seen: len(seen) == 3)
        with dovecot.session() as client:
            client.select("INBOX")
            client.store("1", "+FLAGS", r"(\Deleted)")
            client.expunge()
        await seen_once(lambda seen: seen[archived].startswith(b"gone:"))
        monkeypatch.setattr(imap_seen, "_GRACE", timedelta(days=-1))
        assert set(await seen_once(lambda seen: archived not in seen)) == {kept, earlier}
        assert await contents(running, 2) == [mail("archived"), mail("kept")]


async def test_a_renewed_token_is_picked_up_over_starttls(gateway, dovecot, tmp_path):
    token = tmp_path / "token"
    token.write_text("expired\n")
    dovecot.deliver(mail(headers=f"Authentication-Results: {AUTH_HOST}; dmarc=pass\n"))
    options = {"imap_password": "", "imap_token_file": token}
    options |= {"imap_port": dovecot.starttls_port, "imap_starttls": True}
    async with gateway(**dovecot.settings | options) as running:
        await until(lambda: "refused the login" in running.problems())
        token.write_text(f"{SECRET}\n")
        (taken,) = await contents(running, 1)
    assert b"Authentication-Results-Unverified:" in taken


async def test_a_server_with_an_unknown_certificate_is_not_used(gateway, dovecot):
    dovecot.deliver(mail())
    async with gateway(**dovecot.settings | {"mail_ca_file": ""}) as running:
        await until(lambda: "CERTIFICATE_VERIFY_FAILED" in running.problems())
        assert await running.inbound(0) == []


async def test_mail_that_cannot_be_stored_stays_owed_and_holds_up_no_other(
    gateway, dovecot, tmp_path
):
    blocker, large = tmp_path / "blocker", mail("0123456789\n" * 100_000)
    blocker.touch()
    dovecot.deliver(large)
    dovecot.deliver(mail("small"))
    async with gateway(**dovecot.settings, blob_url=blocker / "blobs") as running:
        assert await contents(running, 1) == [mail("small")]
        blocker.unlink()
        assert await contents(running, 2) == [mail("small"), large]


async def test_a_backlog_of_several_batches_is_taken_once_and_in_order(gateway, dovecot):
    mails = [mail(f"Number {number}") for number in range(230)]
    with dovecot.session() as client:
        for content in [mails[0], *mails, mails[1]]:
            client.append("INBOX", "", "", content)
    async with gateway(**dovecot.settings) as running:
        assert await contents(running, len(mails)) == mails


async def test_a_message_that_ends_the_connection_holds_up_none_of_its_batch(
    gateway, dovecot, monkeypatch
):
    fatal = {2}

    def fetch(self, uids, usual=ImapClient.fetch):
        if fatal.intersection(uids):
            raise EOFError
        return usual(self, uids)

    for body in ("one", "two", "three"):
        dovecot.deliver(mail(body))
    monkeypatch.setattr(ImapClient, "fetch", fetch)
    async with gateway(**dovecot.settings) as running:
        assert await contents(running, 2) == [mail("one"), mail("three")]
        fatal.clear()
        assert (await contents(running, 3))[2] == mail("two")


def test_a_search_may_find_a_million_messages(dovecot):
    answer = b"* SEARCH " + b"1234567 " * 1_000_000 + b"\r\n"
    with dovecot.session() as client, pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "file", io.BytesIO(answer))
        assert client.readline() == answer
