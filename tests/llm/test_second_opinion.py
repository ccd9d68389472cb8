import pytest

from tests.routing.given import bundled, codes, decide, ticket
from triage_classifier.second_opinion import second_opinion
from triage_cli.bootstrap import open_language_model
from triage_schemas.findings import Mark
from triage_shared.runtime.settings import Settings

STORE = bundled("store")
TEXT = "Two mugs in LF-220836 came broken."


def unsure(
    category="order_status", signals="", text=TEXT, sender="bridgetn66@example.test", **found
):
    asked = ticket(STORE, sender, text, category, signals)
    local = asked.classification.model_copy(update={"confidence": 0.3, **found})
    return asked.model_copy(update={"classification": local})


MENTIONS = [{"text": "Two", "role": "count"}, {"text": "mugs", "role": "wanted"}]


def opinion(requests="return", signals="", quote=TEXT, sure=True, answers=(), **statement):
    def found(names):
        return [{"quote": quote, "name": name} for name in names.split()]

    return {
        "requests": found(requests),
        "signals": found(signals),
        "statements": [{"quote": quote, "tags": ["problem"], "mentions": MENTIONS} | statement],
        "answers": answers,
        "sure": sure,
    }


async def reconsidered(asked):
    async with open_language_model(Settings(), "classify") as model:
        return await second_opinion(STORE, model)(asked)


async def test_there_is_none_unless_it_is_configured_for_classifying(endpoint, monkeypatch):
    monkeypatch.setenv("TRIAGE_LLM_ONLY", "draft")
    async with open_language_model(Settings(), "classify") as model:
        assert model is None


async def test_a_new_category_brings_its_own_signals_and_gets_a_draft(endpoint):
    endpoint.answers(opinion(signals="damaged cancel", answers=["RET-3", "NOPE-1"]))
    settled = await reconsidered(unsure(signals="not_received vague"))
    found = settled.classification
    assert [(mark.name, mark.by) for mark in found.signals] == [("damaged", "language_model")]
    assert found.answers == ("RET-3",)
    decision = await decide(STORE, settled)
    assert (decision.outcome, decision.category) == ("drafted", "return")
    assert str(decision.actions[0].amount) == "28.00"


async def test_its_reading_is_held_to_the_same_guards(endpoint):
    text = "Get LF-227522 here today, otherwise refund me."
    said = {"tags": ["conditional", "cancel"], "mentions": []}
    endpoint.answers(opinion("order_change", "cancel", quote=text, **said))
    settled = await reconsidered(unsure(text=text, sender="kmori@example.test"))
    decision = await decide(STORE, settled)
    assert (decision.reading.by, decision.actions) == ("language_model", ())
    assert "depends on something" in decision.reasons[0].detail


async def test_a_danger_that_it_quotes_is_urgent(endpoint):
    endpoint.answers(opinion(sure=False, tags=["injury"]))
    assert (await decide(STORE, await reconsidered(unsure()))).team == "safety_oncall"


async def test_a_possible_danger_is_never_lifted(endpoint):
    endpoint.answers(opinion(signals="damaged"))
    possible = Mark(name="injury", score=0.2, sentence=TEXT)
    decision = await decide(STORE, await reconsidered(unsure(possible_danger=possible)))
    assert codes(decision) == ["low_confidence"]


async def test_two_requests_go_to_a_person(endpoint):
    endpoint.answers(opinion("billing return", "damaged"))
    decision = await decide(STORE, await reconsidered(unsure()))
    assert (decision.category, codes(decision)) == ("return", ["multiple_requests"])


async def test_priority_never_falls(endpoint):
    endpoint.answers(opinion("other", "out_of_scope"))
    decision = await decide(STORE, await reconsidered(unsure("billing", priority="high")))
    assert (decision.outcome, decision.priority) == ("escalated", "high")


async def test_a_hazard_counts_even_from_an_unsure_opinion(endpoint):
    endpoint.answers(opinion("other", "hazard out_of_scope", sure=False))
    decision = await decide(STORE, await reconsidered(unsure()))
    assert (decision.priority, decision.team) == ("urgent", "safety_oncall")


@pytest.mark.parametrize(
    "answer",
    [
        opinion(sure=False),
        opinion(""),
        opinion("lottery"),
        opinion("other", "machine"),
        opinion(quote="Words that nobody wrote."),
        opinion(quote="..."),
        opinion(mentions=[{"text": "kettle", "role": "wanted"}]),
        "no JSON",
    ],
)
async def test_a_weak_or_bad_opinion_changes_nothing(endpoint, answer):
    endpoint.answers(answer)
    assert await reconsidered(unsure()) == unsure()
    assert len(endpoint.requests) == 1


async def test_a_doubt_is_lifted_only_if_the_whole_text_was_read(endpoint):
    endpoint.answers(opinion())
    doubted = {"confidence": 0.9, "doubts": ("Unread.",)}
    assert (await reconsidered(unsure(**doubted))).classification.doubts == ()
    long = unsure(text=TEXT + " And so on." * 1000, **doubted)
    assert await reconsidered(long) == long


@pytest.mark.parametrize(
    "asked", [unsure(confidence=0.9), unsure(priority="urgent"), unsure(signals="injection")]
)
async def test_sure_urgent_and_manipulative_tickets_are_not_sent(endpoint, asked):
    assert await reconsidered(asked) == asked
    assert endpoint.requests == []
