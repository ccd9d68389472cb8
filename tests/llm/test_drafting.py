import pytest

from tests.routing.given import bundled, decide, ticket
from triage_gate.claims import check_claim

STORE = bundled("store")
BROKEN = "Two mugs in LF-220836 came broken."


def broken_mugs(signals="damaged", sender="bridgetn66@example.test"):
    return ticket(STORE, sender, BROKEN, "return", signals)


def rewriting(start, *lines):
    """Keeps every sentence but the one that starts so, which `lines` replace."""

    def answer(data):
        own = [[{"text": s["text"], "facts": s["facts"]}] for s in data["sentences"]]
        new = [{"text": text, "facts": facts} for text, *facts in lines]
        assert any(old[0]["text"].startswith(start) for old in own)
        return {"paragraphs": [new if old[0]["text"].startswith(start) else old for old in own]}

    return answer


async def test_a_faithful_rewording_is_the_draft(endpoint):
    better = "There's no need for the original box, or to send back broken ceramics."
    assert check_claim(STORE.policies["RET-10"].text, better, wait=True).supported
    endpoint.answers(rewriting("You do not", (f"Hello! {better} I hope this helps.", "RET-10")))
    decision = await decide(STORE, broken_mugs())
    assert (decision.outcome, decision.draft.author) == ("drafted", "language_model")
    assert better in decision.draft.text
    assert decision.draft.text.startswith("Hi Bridget,")
    assert "Hello" not in decision.draft.text
    assert "bridget" not in str(endpoint.requests).lower()


APPROVED = STORE.policies["PAY-8"].text
FAULTS = {
    "drops the action": rewriting("I've requested"),
    "rewords the action": rewriting("I've requested", ("I asked for $28.00 on LF-220836.", "F2")),
    "drops a fact": rewriting("An approved"),
    "drops a figure": rewriting("An approved", ("An approved refund can take days.", "PAY-8")),
    "only cites a fact": rewriting("You do not", ("Thank you.", "RET-10")),
    "repeats itself": rewriting("I'm sorry", ("Sorry.",), ("Sorry.",)),
    "promises": rewriting("I'm sorry", ("We have refunded you.",)),
    "invents": rewriting("I'm sorry", ("Mugs are covered for life.",)),
    "cites the unretrieved": rewriting("I'm sorry", (STORE.policies["PAY-7"].text, "PAY-7")),
    "alters": rewriting("An approved", (APPROVED.replace("up to", "at least"), "PAY-8")),
    "says nothing": {"paragraphs": []},
    "rambles": "Of course, here is a reply",
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_the_template_stands_when_the_model(endpoint, fault):
    endpoint.answers(FAULTS[fault])
    decision = await decide(STORE, broken_mugs())
    assert len(endpoint.requests) == 1
    assert (decision.outcome, decision.draft.author) == ("drafted", "template")
    assert "$28.00" in decision.draft.text
    assert decision.warnings == ()


@pytest.mark.parametrize(
    "unsafe", [broken_mugs(sender="kmori@example.test"), broken_mugs("damaged injection")]
)
async def test_escalations_and_mail_aimed_at_software_are_not_sent(endpoint, unsafe):
    assert (await decide(STORE, unsafe)).draft.author == "template"
    assert endpoint.requests == []
