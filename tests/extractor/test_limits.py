import zlib

import psutil
import pytest

from tests.extractor.builders import (
    ANA,
    archive,
    file,
    html,
    mail,
    multipart,
    part,
    pdf,
    pdf_of_streams,
    picture,
    stream,
    with_files,
)
from triage_schemas.base import Reason

HAZARD = "The heater caught fire."
FILLER = "All was well that day.\n" * 400


def nested(levels, wrap):
    content = part(HAZARD)
    for _ in range(levels):
        content = wrap(content)
    return mail(content)


def all_text(message):
    return "\n".join([message.text, *(passage.text for passage in message.passages)])


CASES = {
    "message": ({"max_message_bytes": 9000}, mail(FILLER + HAZARD), "over the limit of 9,000"),
    "body": ({"max_body_bytes": 5000}, mail(FILLER + HAZARD), "5,000 bytes of body"),
    "html body": ({"max_body_bytes": 5000}, mail(html(f"<p>{FILLER}{HAZARD}")), "5,000 bytes"),
    "json body": ({"max_body_bytes": 5000}, {"from": ANA, "body": FILLER + HAZARD}, "5,000 bytes"),
    "text file": (
        {"max_body_bytes": 5000},
        with_files(file("a.txt", (FILLER + HAZARD).encode())),
        "text in its attachments",
    ),
    "attachments": (
        {"max_attachments": 3},
        mail(multipart(*[file("a.txt", b"a")] * 4, part(HAZARD))),
        "3 attachments",
    ),
    "parts": (
        {"max_mime_parts": 5},
        mail(multipart(*[part("a")] * 50, part(HAZARD))),
        "5 MIME parts",
    ),
    "levels": ({"max_mime_depth": 4}, nested(9, multipart), "4 levels"),
    "pages": (
        {"max_text_pages": 3},
        with_files(file("a.pdf", pdf(*"abcdef", HAZARD))),
        "3 PDF pages",
    ),
    "scans": (
        {"max_ocr_pages": 1},
        with_files(file("a", picture(HAZARD)), file("b", picture(""))),
        "1 scanned",
    ),
    "unpacked": (
        {"max_message_bytes": 9000},
        with_files(file("a", archive({"a": bytes(99_000)})), text=HAZARD),
        "unpacked",
    ),
    "time": (
        {"max_ticket_seconds": 1e-9},
        with_files(file("a.pdf", pdf("a")), text=HAZARD),
        "more than 1e-09 s",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_a_person_is_told_and_the_end_is_still_read(extract_with, name):
    settings, content, cause = CASES[name]
    ticket = extract_with(**settings)(content)
    assert [(one.code, cause in one.detail) for one in ticket.failures] == [("over_size", True)]
    assert HAZARD in all_text(ticket.message)


@pytest.mark.parametrize(
    "content",
    [
        mail(multipart(*[file("a.txt", b"a")] * 300, part(HAZARD))),
        mail(multipart(*[part("a")] * 999, part(HAZARD))),
        nested(64, multipart),
        nested(64, lambda inner: part(mail(inner), "message/rfc822")),
        with_files(file("a.pdf", pdf(*["a"] * 499, HAZARD))),
        mail("a" * (5 * 1024 * 1024 - len(HAZARD)) + HAZARD),
    ],
    ids=["attachments", "parts", "levels", "attached mails", "pages", "body"],
)
def test_at_the_default_limits_everything_is_read(extract, content):
    ticket = extract(content)
    assert (ticket.failures, HAZARD in all_text(ticket.message)) == ((), True)


@pytest.mark.parametrize("wrap", [multipart, lambda inner: part(mail(inner), "message/rfc822")])
def test_a_thousand_levels_are_over_size_and_no_crash(extract, wrap):
    assert [one.code for one in extract(nested(1000, wrap)).failures] == ["over_size"]


@pytest.fixture(scope="module")
def endless_pdf():
    """Small, but with millions of lines to draw."""
    drawing = zlib.compress(b"0 0 m 9 9 l S " * 5_000_000, 1)
    return pdf_of_streams(stream(drawing, b"/Filter/FlateDecode"))


@pytest.mark.parametrize(
    ("settings", "problem"),
    [({"max_ticket_seconds": 1.5}, "took more than"), ({"max_worker_bytes": 150e6}, "memory")],
)
def test_a_file_that_hangs_or_kills_its_parser_costs_only_itself(
    extract_with, endless_pdf, settings, problem
):
    raw = with_files(file("a.pdf", endless_pdf), file("b.pdf", pdf(HAZARD)))
    ticket = extract_with(**settings)(raw)
    assert problem in ticket.message.attachments[0].problem
    assert (ticket.failures, HAZARD in all_text(ticket.message)) == ((), True)


def test_a_worker_is_replaced_when_killed_and_ends_with_its_lane(extract_with):
    before = set(psutil.Process().children())
    extract, raw = extract_with(), with_files(file("b.pdf", pdf(HAZARD)))
    extract(raw)
    (worker,) = set(psutil.Process().children()) - before
    worker.kill()
    assert HAZARD in all_text(extract(raw).message)
    extract.close()
    assert set(psutil.Process().children()) <= before


def test_a_rescued_ticket_keeps_its_sender_and_words(extract):
    reason = Reason(code="internal_error", detail="It crashed.")
    arrival = extract.arrival(with_files(file("b.pdf", pdf("a")), text=HAZARD))
    ticket = extract.fast.rescue(arrival, reason).envelope
    assert (ticket.message.sender, ticket.message.text, ticket.failures) == (ANA, HAZARD, (reason,))
