import json
from dataclasses import replace
from functools import cache
from unittest.mock import Mock

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from tests.routing.given import bundled
from triage_classifier.audition import passes
from triage_classifier.classify import Classifier
from triage_classifier.heads import tag_names, tag_scores
from triage_classifier.model import open_model
from triage_schemas.message import Message, Passage
from triage_shared.profile.examples import Example
from triage_shared.settings import Settings


@cache
def model(business):
    return open_model(bundled(business), Settings())


def read_in_full(text, **more):
    full = Mock(wraps=model("store").full, tokens=model("store").full.tokens)
    classifier = Classifier(bundled("store"), replace(model("store"), full=full))
    return classifier.classify(Message(sender="ana@example.test", text=text, **more)), full.read


def test_reading_leaves_no_thread_spinning_on_another_core():
    with threadpool_limits(2, "blas"):
        open_model(bundled("store"), Settings())
        pools = ThreadpoolController().select(user_api="blas").info()
    assert {pool["num_threads"] for pool in pools} == {1}


def test_a_plain_request_needs_only_the_quick_encoder():
    receipt = Passage(place="attachment", text="Order LF-100234. Total $49.00. Paid by card.")
    found, read = read_in_full("Has my order LF-100234 shipped yet?", passages=(receipt,))
    assert (found.category, read.called) == ("order_status", False)


def test_only_the_full_encoder_takes_anyone_for_a_machine():
    found, read = read_in_full("Automatic reply: I am out of the office until Monday.")
    assert ([mark.name for mark in found.signals], read.called) == (["machine"], True)


def test_whoever_typed_into_a_form_is_no_machine():
    text = "Automatic reply: I am out of the office until Monday."
    found, _ = read_in_full(text, sender_typed=True)
    assert [mark.name for mark in found.signals] == ["out_of_scope"]


def test_only_the_full_encoder_finds_a_second_request():
    found, read = read_in_full("Please cancel LF-100234. Please delete all my personal data.")
    assert (len(found.requests), read.called) == (2, True)


@pytest.mark.parametrize("business", ["store", "saas", "property"])
def test_the_bundled_businesses_use_it(business):
    assert model(business).quick


@pytest.mark.parametrize("flags", [{"hazard": True}, {}])
def test_it_is_turned_down_if_it_loses_a_correction(flags):
    heads, full, quick = vars(model("store")).values()
    text, calm = "The order came, and the lamp threw sparks.", "Has my order shipped yet?"

    def deaf(sentences):
        return quick.read([calm] if sentences == [text] else sentences)

    label = "order_status" if flags else "return"
    assert not passes(
        bundled("store"), heads, full, Mock(read=deaf), [Example(text, label, (), flags, None)]
    )


def test_it_is_turned_down_if_it_cannot_see_a_signal():
    heads, full, quick = vars(model("store")).values()
    hazard = tag_names(bundled("store").config).index("hazard")

    def blind(sentences):
        reading = quick.read(sentences)
        alarming = tag_scores(reading.vectors, heads.tag_weights)[:, hazard].max() > 0.01
        return quick.read(["Has my order shipped yet?"]) if alarming else reading

    assert not passes(bundled("store"), heads, full, Mock(read=blind), [])


@pytest.mark.parametrize(("business", "least"), [("store", 112), ("saas", 100), ("property", 103)])
def test_hidden_dangers_are_found_as_often_as_by_the_full_encoder_alone(business, least):
    lines = (bundled(business).folder / "oblique-cases.jsonl").read_text().splitlines()
    tickets = [json.loads(line)["ticket"] for line in lines]
    classify = Classifier(bundled(business), model(business)).classify
    found = [classify(Message(sender="", subject=t["subject"], text=t["body"])) for t in tickets]
    assert sum(each.priority == "urgent" for each in found) >= least
