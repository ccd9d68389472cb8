"""Edges of the bundled handbooks. Every ticket here arrives on 20 November 2026."""

import pytest

from tests.routing.given import bundled, codes, decide, ticket


@pytest.mark.parametrize(("day", "reasons"), [("19", ["needs_specialist"]), ("20", [])])
async def test_notice_is_two_calendar_months(day, reasons):
    agent, text = bundled("property"), f"I am leaving on {day} January."
    given = ticket(agent, "a@example.test", text, "deposit_move_out", answers=("DEP-4",))
    assert codes(await decide(agent, given)) == reasons


@pytest.mark.parametrize(
    ("units", "team"), [("99", "support"), ("100", "team_lead"), ("nine dozen", "team_lead")]
)
async def test_a_hundred_units_need_a_quote(units, team):
    store, text = bundled("store"), f"We would like {units} mugs."
    given = ticket(store, "a@example.test", text, "product_question", "bulk", answers=("PAY-10",))
    assert (await decide(store, given)).team == team


async def test_an_escalation_says_so_when_the_text_could_not_be_read():
    store = bundled("store")
    given = ticket(store, "kmori@example.test", "Wo bleibt mein Paket?", "order_status")
    unread = given.classification.model_copy(update={"doubts": ("The model cannot read it.",)})
    decision = await decide(store, given.model_copy(update={"classification": unread}))
    assert codes(decision) == ["missing_evidence", "low_confidence"]
