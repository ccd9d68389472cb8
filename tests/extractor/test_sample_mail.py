"""The thirty model-written mails in `mail/`, each of a kind that trips help desks up."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("mail")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(scope="module")
def decisions():
    paths = [FOLDER / name for name in EXPECTED]
    command = [sys.executable, "-m", "triage_cli", "run", *paths, "--profile", "store", "--json"]
    done = subprocess.run(command, capture_output=True, check=True)
    return dict(zip(EXPECTED, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_whole_pipeline_reads_each_mail_right(decisions, name):
    decision, expected = decisions[name], EXPECTED[name]
    assert (decision["outcome"] == "no_reply") == expected["automated"]
    assert decision["sender"] == expected.get("sender", decision["sender"])
    assert [words for words in expected.get("text_has", ()) if words not in decision["text"]] == []
    assert [words for words in expected.get("text_lacks", ()) if words in decision["text"]] == []
    assert set(expected.get("references", ())) <= set(decision["fields"].get("order_id", ()))
    assert "internal_error" not in [reason["code"] for reason in decision["reasons"]]


def test_a_locked_pdf_is_reported_as_locked(decisions):
    assert "locked" in decisions["30-password-pdf.eml"]["attachments"][0]["problem"]


def test_two_mails_that_share_a_message_id_are_two_tickets(decisions):
    one, other = decisions["07-contact-form.eml"], decisions["26-reused-message-id.eml"]
    assert one["thread"]["message_id"] == other["thread"]["message_id"]
    assert one["thread"]["fingerprint"] != other["thread"]["fingerprint"]
    assert one["ticket_id"] != other["ticket_id"]
