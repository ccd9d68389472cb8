"""Every service, from a customer's mail to a resolved ticket, with a reviewer in Chromium."""

import asyncio
import mailbox
import re
import shutil
import smtplib
import subprocess
import time
from email.message import EmailMessage
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from deploy.processes import free_port
from deploy.services import SERVICES, TRIAGE
from tests.desk.replay import replay_every_topic
from triage_schemas import topics

CUSTOMER = "kmori@example.test"
expect.set_options(timeout=60_000)


def write(port, text, answering=None):
    mail = EmailMessage()
    mail["Authentication-Results"] = (
        "mx.lindenfern.example.test; dmarc=pass header.from=example.test"
    )
    mail["From"], mail["To"] = CUSTOMER, "support@lindenfern.example.test"
    mail["Subject"] = answering["Subject"].replace("\n", "") if answering else "Cancel my order"
    if answering:
        mail["In-Reply-To"] = answering["Message-ID"].strip()
    mail.set_content(text)
    with smtplib.SMTP("127.0.0.1", port) as server:
        server.send_message(mail)


def next_reply(folder, seen):
    deadline = time.monotonic() + 60
    while not (new := set(folder.keys()) - seen):
        assert time.monotonic() < deadline, "no reply came"
        time.sleep(0.1)
    seen |= new
    (key,) = new
    return folder[key]


def log_in(page, address):
    printed = subprocess.run([*TRIAGE, "user", "first-login"], capture_output=True, text=True)
    page.goto(address)
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill(printed.stdout.split()[-1])
    page.keyboard.press("Enter")
    for label in ("New password", "Once more"):
        page.get_by_label(label).fill("a long enough password")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing here.")).to_be_visible()


def press(page, key):
    """The page's script must have loaded before it can hear a key."""
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_mail_is_answered_once_and_resolved_and_a_replay_changes_nothing(fleet, triage_env):
    smtp, desk = free_port(), free_port()
    replies, seen = mailbox.Maildir(Path(fleet.folder.parent, "replies")), set()
    env = {"TRIAGE_SMTP_PORT": str(smtp), "TRIAGE_DESK_PORT": str(desk)}
    env |= {
        "TRIAGE_TRUSTED_SOURCES": "127.0.0.1",
        "TRIAGE_MAILDIR": str(fleet.folder.parent / "replies"),
    }
    fleet.start(*SERVICES, env=env)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        log_in(page, f"http://127.0.0.1:{desk}")

        write(smtp, "Please cancel my order. I found the same thing locally.")
        expect(page.get_by_text("Cancel my order")).to_be_visible()  # with no reload
        page.keyboard.press("j")
        press(page, "Enter")
        expect(page.locator(".draft")).to_contain_text("order number")
        press(page, "a")
        question = next_reply(replies, seen)

        write(smtp, "Sorry, it is LF-227522.", question)
        expect(page.locator(".draft")).to_contain_text("$66.95")
        page.locator(".cited").first.hover()
        expect(page.locator(".facts .lit").first).to_be_visible()
        press(page, "e")
        editor = page.get_by_label("Reply", exact=True)
        editor.fill(
            editor.input_value().replace("Kind regards", "Sorry to see it go.\n\nKind regards")
        )
        press(page, "Control+Enter")
        press(page, "a")
        press(page, "u")
        expect(page.locator("#state")).to_have_text("draft ready")
        press(page, "a")
        answer = next_reply(replies, seen)
        text = " ".join(answer.get_payload(decode=True).decode().split())
        assert answer["To"] == CUSTOMER and "Sorry to see it go." in text
        assert re.search(r"\$66\.95 for order LF-227522 has been approved", text)
        expect(page.locator("#state")).to_have_text("awaiting customer")

        write(smtp, "All sorted, thank you!", answer)
        expect(page.locator("#state")).to_have_text("resolved by customer")
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        browser.close()
    assert len(replies) == 2 and complaints == []

    replayed, before, after = asyncio.run(replay_every_topic())
    assert replayed >= {topics.INBOUND, topics.DRAFTS, topics.OUTBOX, topics.DELIVERIES}
    assert after == before and len(replies) == 2
