import shutil
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2.exceptions import SecurityError

from triage_cli.new_profile import start_profile
from triage_cli.profiles import CORPUS
from triage_shared.errors import UserError
from triage_shared.expressions import Expression, Template
from triage_shared.profile import ProfileError, load_profile
from triage_shared.sentences import split_sentences


def test_every_problem_is_listed_at_once_with_its_place(tmp_path):
    folder = shutil.copytree(CORPUS / "store", tmp_path / "store")
    edits = {
        "profile.yaml": [
            ("team: safety_oncall}", "team: safety}"),
            ("days_delivered > 30", "days_deliverd > 30"),
            ("threshold: 0.6", "treshold: 0.6"),
        ],
        "replies.yaml": [("policy: WAR-7", "policy: WAR-70")],
        "examples/short.csv": [(",order_status,", ",where_is_it,")],
    }
    places = []
    for name, pairs in edits.items():
        text = (folder / name).read_text()
        for old, new in pairs:
            places.append(f"{name}:{text[: text.index(old)].count(chr(10)) + 1}:")
            text = text.replace(old, new, 1)
        (folder / name).write_text(text)
    with pytest.raises(ProfileError) as error:
        load_profile(folder)
    assert sorted(problem.split()[0] for problem in error.value.problems) == sorted(places)
    assert "did you mean `days_delivered`?" in str(error.value)


def test_money_is_exact():
    assert Expression("a.x + 0.2 == 0.3")({"a": {"x": 0.1}})
    assert Expression("a.x * 3")({"a": {"x": "19.99"}}) == Decimal("59.97")


def test_a_value_is_never_read_as_a_template():
    assert Template("Hi {{ name }}")({"name": "{{ 7 * 7 }}"}) == "Hi {{ 7 * 7 }}"
    with pytest.raises(SecurityError):
        Template("{{ name.__class__.__mro__ }}")({"name": ""})


@settings(derandomize=True)
@given(st.text(st.sampled_from("aB1 .!?\n-'\")"), max_size=900))
def test_splitting_sentences_loses_no_word(text):
    def letters(words):
        return [c for c in words if c.isalnum()]

    assert letters("".join(split_sentences(text))) == letters(text)


@pytest.mark.parametrize(
    "export",
    [
        'text,label\n"Lost, card",Card\nFees?,fees\nNew card,card\nOld card,Card\n',
        "\ufeffExport\r\n\r\nLABEL;Text\r\nCard;Lost, card\r\n;\r\nfees;Fees?\r\ncard;New card\r\n"
        "Card;Old card\r\nfees;\r\n",
    ],
)
def test_an_export_becomes_a_profile_however_it_was_saved(export, tmp_path):
    (tmp_path / "past.csv").write_text(export)
    profile = start_profile(tmp_path / "bank", tmp_path / "past.csv", None)
    assert list(profile.config.categories) == ["Card", "fees"]
    assert [e.text for e in profile.examples] == ["Lost, card", "Fees?", "New card", "Old card"]


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not an empty folder"):
        start_profile(tmp_path, None, None)
