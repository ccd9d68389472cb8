"""An ended ticket moves to the blob store, and behaves as it did while it was in Redis."""

import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import pytest

from tests.desk.shop import Api, logged_in
from tests.desk.support import ANA, DAY, answer_to, contents, decision, refund
from tests.kafka.helpers import triage
from triage_desk import erasure, storage
from triage_desk.errors import ArchiveError, CautionError
from triage_desk.intake.consumer import take_batch
from triage_desk.storage.journal.journal import open_journal
from triage_desk.tickets import search
from triage_desk.workers import archiver
from triage_schemas import topics
from triage_shared.kafka.codec import record_of
from triage_shared.runtime.settings import Settings


class CrashError(Exception):
    pass


async def closed(bench, taken=None, **changes):
    ref = await bench.take(taken, **changes)
    await bench.do(ref, "close", note="Spam")
    return ref


async def resolved(bench, taken=None, **changes):
    """Returns the ticket's reference, and the reply that was sent on it."""
    ref = await bench.take(taken, **changes)
    reply = await bench.send(ref)
    await bench.do(ref, "resolve", by="check", note="Checked")
    return ref, reply


async def archive(bench):
    bench.ahead += archiver.DELAY_SECONDS
    await archiver.run(bench.desk)


async def is_archived(bench, ref):
    return bool(await storage.tickets.archives(bench.store, [ref]))


async def whole(bench, ref):
    messages = await storage.tickets.messages(bench.store, ref)
    return await bench.ticket(ref), messages, await bench.audit(ref)


def blob_files():
    return {path for path in (Settings().data_dir / "blobs").rglob("*") if path.is_file()}


@contextlib.contextmanager
def unreachable_blob_store():
    """Puts a file where the store's folder was, so that every read and write fails."""
    folder = Settings().data_dir / "blobs"
    folder.mkdir(parents=True, exist_ok=True)
    moved = folder.rename(folder.with_name("elsewhere"))
    folder.touch()
    yield
    folder.unlink()
    moved.rename(folder)


async def test_it_opens_whole_and_is_found_as_before(bench, app):
    original = bench.desk.blobs.put(b"the mail")
    first = decision(text="Zebra kettle\nin two\u2028lines", original=original)
    ref, _ = await resolved(bench, first)
    await bench.do(ref, "note", note="Giraffes")
    still_open = await bench.take(text="Zebra toaster")
    api, visitor = await Api.open(bench, app), await logged_in(app, bench.store)
    before = (await api.client.get(f"/api/tickets/{ref}")).json()
    await archive(bench)
    assert await is_archived(bench, ref) and not await is_archived(bench, still_open)
    assert (await api.client.get(f"/api/tickets/{ref}")).json() == before
    assert "Zebra kettle" in (await visitor.get(f"/tickets/{ref}")).text
    assert (await visitor.get(f"/tickets/{ref}/files/0/0")).content == b"the mail"
    for query in ("zebra kettles lines", "giraffe", first.ticket_id, ref):
        assert await bench.listed("done", query=query) == [ref]
    assert await bench.listed("all", query="zebra") == [still_open, ref]
    assert await bench.listed("all", query="zebra", team="support") == [still_open, ref]
    assert await bench.listed("all", query="zebra", team="finance") == []
    assert await bench.listed("all", query="giraffe toaster") == []
    assert await bench.listed(query="zebra") == [still_open]
    assert await storage.search.words_held(bench.store, [ref], ["zebra", "lion"]) == {ref: 1}
    stored = await contents(bench.store)
    assert await bench.take(first) == ref and await contents(bench.store) == stored


async def test_search_pages_run_from_live_tickets_into_the_archive(bench):
    archived = [await closed(bench, sender=f"c{n}@example.test") for n in range(70)]
    await archive(bench)
    live = [await bench.take() for _ in range(3)]
    pages = [await bench.listed("all", query="leaks", start=n) for n in (0, search.PAGE)]
    assert pages[0] + pages[1] == [*live[::-1], *archived[::-1]]


async def test_a_follow_up_reopens_it_and_it_is_archived_again(bench):
    ref, reply = await resolved(bench, text="Zebra kettle")
    _, messages, audit = await whole(bench, ref)
    await archive(bench)
    assert await bench.take(answer_to(reply.message_id, text="Now the lid is loose.")) == ref
    await archive(bench)
    _, later_messages, later_audit = await whole(bench, ref)
    assert (later_messages[:-1], later_audit[: len(audit)]) == (messages, audit)
    assert (
        await bench.listed(query="zebra lid") == await bench.listed("all", query="zebra") == [ref]
    )
    await bench.do(ref, "close", note="Answered by phone")
    await archive(bench)
    assert await is_archived(bench, ref) and await bench.listed("all", query="zebra lid") == [ref]


async def test_an_unverified_message_does_not_take_over_its_thread(bench):
    ref = await closed(bench, first := decision())
    await archive(bench)
    assert await bench.take(answer_to(first.thread.message_id, sender_auth=None)) != ref
    assert await bench.take(answer_to(first.thread.message_id)) == ref


async def test_two_archived_tickets_can_be_merged(bench):
    source, target = await closed(bench, text="Zebra"), await closed(bench, text="Giraffe")
    await archive(bench)
    await bench.do(source, "merge", into=target)
    await archive(bench)
    assert await bench.listed("all", query="zebra giraffe") == [target]
    assert sorted(await bench.listed("all", query="zebra")) == sorted([source, target])


async def test_a_ticket_with_an_open_action_stays_in_redis(bench):
    ref, _ = await resolved(bench, actions=[refund()])
    await archive(bench)
    assert not await is_archived(bench, ref)


async def test_erasure_removes_every_archive_and_keeps_a_shared_file(bench):
    logo = {"filename": "logo", "content_type": "image/png", "size": 4}
    logo["blob"] = bench.desk.blobs.put(b"logo")
    other = await closed(bench, sender="bo@example.test", attachments=[logo])
    await archive(bench)
    keys, files = await contents(bench.store), blob_files()
    first = decision(text="Zebra", original=bench.desk.blobs.put(b"mail"), attachments=[logo])
    ref = await closed(bench, first)
    bounce = {"kind": "bounce", "detail": "A machine."}
    await bench.take(sender="daemon@example.test", outcome="no_reply", automated=bounce, text=ANA)
    await archive(bench)
    await bench.do(ref, "note", note="Giraffe")
    await archive(bench)
    assert await erasure.erase_customer(bench.store, bench.desk.blobs, ANA, "test") == (2, 4)
    assert blob_files() == files and await bench.listed("all") == [other]
    left = await contents(bench.store)
    assert all(left.get(key) == keys.get(key) for key in {*keys, *left} if "archive:" in key)
    assert not [key for key in left if ref in key]
    assert await bench.take(first) == ref and await bench.listed("all") == [other]


async def test_it_outlives_the_blob_expiry_and_goes_with_the_retention_period(bench):
    ref = await closed(bench)
    before = await whole(bench, ref)
    await archive(bench)
    await bench.wait(364 * DAY)
    bench.desk.blobs.expire(datetime.now(UTC).date() + timedelta(days=364))
    await erasure.expire(bench.desk)
    assert await whole(bench, ref) == before
    await bench.wait(2 * DAY)
    await erasure.expire(bench.desk)
    assert not blob_files() and await bench.listed("all") == []
    assert not [key for key in await contents(bench.store) if key.startswith("archive:")]


async def test_a_lost_archive_is_named_and_does_not_hold_up_retention(bench):
    lost = await closed(bench)
    await archive(bench)
    blob_files().pop().unlink()
    await closed(bench, sender="bo@example.test")
    await archive(bench)
    with pytest.raises(ArchiveError, match="restore the file"):
        await bench.ticket(lost)
    await bench.wait(366 * DAY)
    await erasure.expire(bench.desk)
    assert await bench.listed("all") == [lost]


async def test_an_unreachable_blob_store_gives_a_clear_error_and_loses_nothing(bench, app):
    ref = await closed(bench)
    await archive(bench)
    visitor = await logged_in(app, bench.store)
    with unreachable_blob_store():
        page = await visitor.get(f"/tickets/{ref}")
        assert page.status_code == 503 and "blob store cannot be reached" in page.text
        assert "blob store cannot be reached" in (await visitor.get("/?view=done")).text
        with pytest.raises(ArchiveError):
            await erasure.erase_customer(bench.store, bench.desk.blobs, ANA, "test")
        waiting = await closed(bench)
        with pytest.raises(NotADirectoryError):
            await archive(bench)
        assert (await visitor.get(f"/tickets/{waiting}")).status_code == 200
        await bench.send(await bench.take())
    await archive(bench)
    assert await is_archived(bench, waiting) and (await bench.ticket(ref)).ended


async def test_a_bounce_reaches_a_person_while_its_archive_is_unreachable(bench, runtime):
    _, reply = await resolved(bench)
    await archive(bench)
    bounce = {"kind": "bounce", "detail": "No such user.", "about": [reply.message_id]}
    report = decision(sender="daemon@example.test", outcome="no_reply", automated=bounce)
    with unreachable_blob_store():
        await take_batch(bench.desk, runtime.bus, [record_of(topics.DRAFTS, report)])
    (ref,) = await bench.listed()
    assert "may belong to an earlier ticket" in (await bench.ticket(ref)).alerts[0]


async def test_a_follow_up_that_lacks_its_archive_needs_a_confirmation(bench, runtime):
    _, reply = await resolved(bench)
    await archive(bench)
    with unreachable_blob_store():
        record = record_of(topics.DRAFTS, answer_to(reply.message_id))
        await take_batch(bench.desk, runtime.bus, [record])
    (ref,) = await bench.listed()
    with pytest.raises(CautionError, match="may belong to an earlier ticket"):
        await bench.do(ref, "approve")


async def test_newer_mail_in_an_unreachable_archive_still_stops_an_action(bench):
    ref = await bench.take(actions=[refund()])
    await closed(bench, text="I want no refund after all.")
    await archive(bench)
    with unreachable_blob_store(), pytest.raises(CautionError, match="cannot be read"):
        await bench.do(ref, "approve")


@pytest.mark.parametrize("own", [False, True])
async def test_a_lost_archive_is_named_and_does_not_hold_up_an_erasure(bench, own):
    notice = {"kind": "bounce", "detail": "A machine."}
    machine = {"sender": "daemon@example.test", "outcome": "no_reply", "automated": notice}
    lost = await (closed(bench) if own else bench.take(**machine))
    await archive(bench)
    blob_files().pop().unlink()
    await closed(bench, original=bench.desk.blobs.put(b"mail"), received_at=datetime.now(UTC))
    await bench.take(received_at=datetime.now(UTC) - timedelta(days=1))
    await archive(bench)
    with pytest.raises(ArchiveError, match=lost):
        await erasure.erase_customer(bench.store, bench.desk.blobs, ANA, "test")
    assert await bench.listed("all") == [lost] and not blob_files()


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize("next_step", ["archive", "erase"])
async def test_a_crash_between_the_writes_loses_and_leaks_nothing(
    bench, monkeypatch, written, next_step
):
    ref, put = await closed(bench), bench.desk.blobs.put
    before = await whole(bench, ref)

    def crash(content):
        if written:
            put(content)
        raise CrashError

    with monkeypatch.context() as patched, pytest.raises(CrashError):
        patched.setattr(bench.desk.blobs, "put", crash)
        await archive(bench)
    assert await whole(bench, ref) == before and not await is_archived(bench, ref)
    if next_step == "archive":
        await archive(bench)
        assert await whole(bench, ref) == before and await is_archived(bench, ref)
    await erasure.erase_customer(bench.store, bench.desk.blobs, ANA, "test")
    assert not blob_files()


async def test_a_message_that_arrives_between_the_writes_is_kept(bench, monkeypatch):
    ref, put = await closed(bench, first := decision()), bench.desk.blobs.put
    loop = asyncio.get_running_loop()

    def put_after_a_message(content):
        message = bench.take(answer_to(first.thread.message_id))
        asyncio.run_coroutine_threadsafe(message, loop).result()
        return put(content)

    monkeypatch.setattr(bench.desk.blobs, "put", put_after_a_message)
    await archive(bench)
    assert await bench.listed() == [ref] and len((await whole(bench, ref))[1]) == 2


async def test_two_replicas_archive_each_ticket_once(bench):
    refs = [await closed(bench) for _ in range(20)]
    await asyncio.gather(archive(bench), archive(bench))
    await archive(bench)
    assert await bench.listed("all", query="leaks") == refs[::-1]


async def test_it_survives_a_rebuild_from_the_journal(bench, runtime, triage_env):
    store = bench.store
    async with open_journal(runtime.bus, topics.DESK_JOURNAL, store.changes) as journal:
        await journal.checkpoint()
        ref, reply = await resolved(bench, text="Zebra")
        before = await whole(bench, ref)
        await archive(bench)
        await journal.sync()
    await store.redis.delete(*await store.redis.keys(f"{store.prefix.partition('}')[0]}*"))
    assert "The desk is rebuilt" in (await asyncio.to_thread(triage, triage_env, "rebuild")).stdout
    assert await is_archived(bench, ref) and await whole(bench, ref) == before
    assert await bench.listed("done", query="zebra") == [ref]
    assert await bench.take(answer_to(reply.message_id)) == ref
