"""A second reply language needs one new folder, and no other change."""

import shutil

import pytest

from tests.routing.given import changed, codes, decide, ticket
from triage_shared.profile import ProfileError, languages, load_profile
from triage_shared.profile.expressions import Template
from triage_shared.profile.scope import Scope

OWN_REPLIES = "greeting: Guten Tag,\nclosing: Viele Grüße\n"


@pytest.fixture
def german(tmp_path, monkeypatch):
    folder = tmp_path / "languages"
    for code in ("en", "de"):
        shutil.copytree(languages.FOLDER / "en", folder / code)
    (folder / "de/words.yaml").write_text("conjunction: und\nunnamed: Kunde\nreminder: Noch da?\n")
    replies = folder / "de/replies.yaml"
    english = '"So that we can look into this, could you reply with {{ missing | listed }}?"'
    translated = replies.read_text().replace(english, "Bitte nennen Sie {{ missing | listed }}.")
    replies.write_text(translated.replace("Thanks for getting in touch.", "Vielen Dank."))
    monkeypatch.setattr(languages, "FOLDER", folder)
    yield
    languages.reply_language.cache_clear()


async def test_a_profile_replies_in_the_language_that_it_names(german, tmp_path):
    def in_german(settings):
        settings["language"] = "de"
        settings["fields"]["order_id"]["label"] = "Ihre Bestellnummer"
        for rule in settings["rules"]:
            rule.pop("reply", None)

    folder = changed("store", tmp_path, in_german).folder
    (folder / "replies.yaml").write_text(OWN_REPLIES)
    profile = load_profile(folder)
    asked = ticket(profile, "bridgetn66@example.test", "Wo ist meine Bestellung?", "order_status")
    decision = await decide(profile, asked)
    assert codes(decision) == ["missing_evidence"]
    assert decision.draft.text == (
        "Guten Tag,\n\nVielen Dank. Bitte nennen Sie Ihre Bestellnummer.\n\nViele Grüße"
    )
    assert Template("{{ ['a', 'b', 'c'] | listed }}")(Scope(profile, asked)) == "a, b und c"


@pytest.mark.parametrize("code", ["de", "../en", ""])
def test_a_language_without_a_folder_is_refused(tmp_path, code):
    with pytest.raises(ProfileError, match=r"has no replies in .*; it has en"):
        changed("store", tmp_path, lambda settings: settings.update(language=code))
