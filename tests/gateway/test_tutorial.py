"""Runs the `sh` blocks of docs/tutorial.md as they stand, and does what its other blocks do."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.desk.support import until
from tests.gateway import support
from tests.gateway.chatwoot import ChatwootStandIn
from tests.gateway.practice_zendesk import COACH, fill
from tests.gateway.stack import all_but_the_gateway, approve
from tests.gateway.stand_in import AGENT
from tests.gateway.zendesk import ZendeskStandIn
from tests.tools.postgres import running_postgres
from triage_cli.onboarding.handling import read_handling
from triage_cli.onboarding.help_desk import read_help_desk
from triage_shared.profile import load_profile

DOCS = COACH.parents[1]


async def test_coach_goes_from_nothing_to_a_refund_note(gateway, tmp_path, monkeypatch):
    tutorial = (DOCS / "tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL))
    (shown,) = re.findall(r"```text\n(.*?)```", tutorial, re.DOTALL)
    assert len((COACH / "profile.yaml").read_text().splitlines()) < 60
    (tmp_path / "docs").symlink_to(DOCS)
    with ZendeskStandIn() as zendesk, running_postgres() as postgres:
        fill(zendesk)
        monkeypatch.setenv("BOOKINGS_DB", postgres.url)
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
        command = ["bash", "-ec", script.replace("http://127.0.0.1:8900", zendesk.url)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr

        omar = zendesk.tickets[int(re.search(r"It is ticket (\d+)", tutorial)[1])]
        words = omar.messages[0].text
        stranger = zendesk.open("eve@example.test", words, omar.subject)
        typed = zendesk.open(omar.requester.email, words, omar.subject, extra={"flags": [3]})
        profile = load_profile(tmp_path / "coach")
        monkeypatch.setattr(support, "store", lambda: profile)
        quick = {"help_desk_poll_seconds": 0.2, "help_desk_articles_seconds": 0.5}

        async def eventually(condition):
            await until(lambda: asyncio.sleep(0, condition()), 120)

        async with all_but_the_gateway(profile) as api, gateway(**zendesk.settings, **quick):
            await eventually(lambda: omar.notes and stranger.notes and typed.notes)
            assert omar.notes[0].text.startswith(shown), omar.notes[0].text
            assert "has been approved" not in omar.notes[0].text
            assert (omar.tags, zendesk.teams[omar.team]) == (["triage_cancellation"], "Support")
            assert "another account" in stranger.notes[0].text, stranger.notes[0].text
            assert "typed into a form" in typed.notes[0].text, typed.notes[0].text
            assert "26.50" not in stranger.notes[0].text + typed.notes[0].text
            assert not any(ticket.replies for ticket in zendesk.tickets.values())

            assert await approve(api, re.search(r"/tickets/(\w+)", omar.notes[0].text)[1])
            zendesk.articles[0]["text"] = "Business accounts have closed."
            await eventually(lambda: omar.replies)
            assert "refund of £26.50" in omar.replies[0].text
            (article,) = (tmp_path / "coach/help/zendesk").glob("1-*")
            await eventually(lambda: "have closed" in article.read_text())
        assert sum(len(ticket.notes) for ticket in zendesk.tickets.values()) == 3


def test_past_tickets_and_articles_are_read_from_chatwoot(tmp_path, monkeypatch):
    with ChatwootStandIn() as chatwoot:
        fill(chatwoot)
        chatwoot.write(chatwoot.open("a@example.test", "An offer", author=AGENT), "No thanks")
        for name, value in chatwoot.settings.items():
            monkeypatch.setenv(f"TRIAGE_{name.upper()}", value)
        history, docs = read_help_desk("chatwoot", 101, tmp_path, None)
    handled = read_handling(history.tickets, None).tickets
    past = list(chatwoot.tickets.values())[-101:-1]
    assert [(h.label, h.priority) for h in handled] == [(t.category, t.priority) for t in past]
    assert {h.team for h in handled} >= {"support", "finance"}
    assert any(h.ticket.reply for h in handled) and len(list(docs.glob("chatwoot/*.md"))) == 5
