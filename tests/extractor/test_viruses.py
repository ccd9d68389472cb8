"""Against the real clamd, with a database of one harmless signature."""

import shutil

import pytest

from deploy.processes import Process, free_port
from tests.extractor.builders import archive, file, pdf, with_files

MARK = "a harmless mark that this test's database calls a virus"
CLEAN = file("clean.pdf", pdf("Receipt for order LF-100300"))


@pytest.fixture(scope="module")
def clamd(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("clamd"), free_port()
    (folder / "test.ndb").write_text(f"Test.Mark:0:*:{MARK.encode().hex()}\n")
    options = {
        "DatabaseDirectory": folder,
        "LocalSocket": folder / "socket",
        "TCPAddr": "127.0.0.1",
        "TCPSocket": port,
        "StreamMaxLength": "1M",
        "Foreground": "yes",
    }
    (folder / "clamd.conf").write_text("".join(f"{k} {v}\n" for k, v in options.items()))
    command = [shutil.which("clamd") or "/usr/sbin/clamd", "--config-file", folder / "clamd.conf"]
    with Process(folder, command, ports=[port]):
        yield {"tcp": f"127.0.0.1:{port}", "unix": folder / "socket"}


@pytest.mark.parametrize("transport", ["tcp", "unix"])
@pytest.mark.parametrize("content", [MARK.encode(), archive({"a.txt": MARK})], ids=["bare", "zip"])
def test_a_hit_is_quarantined_and_never_opened(clamd, extract_with, tmp_path, transport, content):
    extract = extract_with(clamd=clamd[transport], keep_blobs=True, blob_url=tmp_path)
    message = extract(with_files(file("bad", content), CLEAN)).message
    bad, clean = message.attachments
    assert (bad.quarantined, bad.blob, "Test.Mark" in bad.problem) == (True, None, True)
    assert (clean.quarantined, [passage.name for passage in message.passages]) == (
        False,
        ["clean.pdf"],
    )


def test_a_file_too_large_for_clamd_is_not_passed_as_clean(clamd, extract_with):
    ticket = extract_with(clamd=clamd["tcp"])(with_files(file("big", b"a" * 2_000_000)))
    assert ticket.message.attachments[0].quarantined
    assert [one.code for one in ticket.failures] == ["internal_error"]


def test_while_clamd_is_down_no_file_is_opened(extract_with, tmp_path):
    ticket = extract_with(clamd=tmp_path / "no-socket")(with_files(CLEAN))
    assert (ticket.message.attachments[0].quarantined, ticket.message.passages) == (True, ())
    assert [one.code for one in ticket.failures] == ["internal_error"]
