"""Writes a new profile's folder: from past tickets and a help centre, or as a copy."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from triage_cli.onboarding.examples import (
    ONLY_CATEGORY,
    URGENT_SIGNAL,
    choose_examples,
    example_rows,
)
from triage_cli.onboarding.handling import Handled, Handling, read_handling
from triage_cli.onboarding.history import History
from triage_cli.onboarding.region import region_settings
from triage_cli.onboarding.routing import routing_settings, teaches_urgency
from triage_cli.profiles import open_profile
from triage_shared.errors import UserError
from triage_shared.profile import Profile, load_profile
from triage_shared.profile.articles import Article
from triage_shared.profile.examples import write_examples
from triage_shared.text.tables import read_text

STARTER = Path(__file__).parents[1] / "starter"

_ARTICLES_KEY = re.compile(r"^articles:.*(?:\n +\S.*)*", re.MULTILINE)
_COMMENTS = {
    "format": "docs/profiles.md explains every key. `triage profile check` lists any mistakes.",
    "articles": "The help centre. It is read where it is, so it stays the only copy.",
    "mail": "Where customers write. Replies come from the first, so none is sent without it.",
    "classifier": "Below `min_confidence`, a ticket goes to a person.",
    "teams": "The first takes what no other does.",
    "rules": "A ticket that no rule decides is answered from the articles, or goes to its team.",
}


@dataclass(frozen=True)
class ProfileSources:
    """What a profile starts from. Either the history or the documents may be absent."""

    history: History | None = None
    label_column: str | None = None
    docs: Path | None = None
    articles: Sequence[Article] = ()  # These were read from `docs`.
    locale: str | None = None
    timezone: str | None = None


@dataclass
class Plan:
    """A profile before it is written, with the tickets behind its examples."""

    settings: dict[str, Any]
    rows: list[dict[str, str]] = field(default_factory=list)
    examples: list[Handled] = field(default_factory=list)  # Each row has one example.
    handling: Handling | None = None

    @property
    def teaches_urgency(self) -> bool:
        return bool(self.rows) and URGENT_SIGNAL in self.rows[0]


@contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Creates the folder, and empties it after a failure so that the command can be run again."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder")
    existed = folder.exists()
    try:
        yield
    except BaseException:
        for made in folder.iterdir() if folder.is_dir() else ():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        if folder.is_dir() and not existed:
            folder.rmdir()
        raise


def _path_from(folder: Path, docs: Path) -> str:
    """Returns a relative path if the two are close, so that they can be moved together."""
    relative = os.path.relpath(docs.resolve(), folder.resolve())
    return str(docs.resolve()) if Path(relative).parts.count("..") > 2 else relative


def copy_profile(folder: Path, like: str) -> Profile:
    unwanted = shutil.ignore_patterns("*holdout*", "claims*", "__pycache__")
    source = open_profile(like)
    shutil.copytree(source.folder, folder, ignore=unwanted, dirs_exist_ok=True)
    if source.config.articles and not source.articles_path.resolve().is_relative_to(source.folder):
        line = (
            f"articles: {json.dumps(_path_from(folder, source.articles_path), ensure_ascii=False)}"
        )
        path = folder / "profile.yaml"
        path.write_text(_ARTICLES_KEY.sub(lambda _: line, read_text(path)), encoding="utf-8")
    return load_profile(folder)


def _learn(history: History, label_column: str | None) -> Plan:
    handling = read_handling(history.tickets, label_column)
    if not (examples := choose_examples(handling, history.left_out)):
        raise UserError(
            f"no past ticket can be learned from: all are {' or '.join(history.left_out)}"
        )
    rows = example_rows(examples, teaches_urgency(examples))
    return Plan(routing_settings(examples), rows, examples, handling)


def plan_profile(folder: Path, sources: ProfileSources) -> Plan:
    """Plans a profile, and records in the history which tickets it left out."""
    history = sources.history
    if history:
        plan = _learn(history, sources.label_column)
    else:
        plan = Plan(routing_settings([]) | {"categories": {ONLY_CATEGORY: {"priority": "normal"}}})
    texts = [passage.text for article in sources.articles for passage in article.passages]
    texts += [f"{one.ticket.text}\n{one.ticket.reply}" for one in plan.examples]
    starter = yaml.safe_load((STARTER / "profile.yaml").read_bytes())
    docs = sources.docs and _path_from(folder, sources.docs)
    plan.settings = {
        "format": starter["format"],
        "name": folder.resolve().name,
        **region_settings(texts, sources.locale, sources.timezone),
        **({"articles": docs} if docs else {}),
        "mail": {"addresses": [history.address] if history and history.address else []},
        **plan.settings,
        "signals": starter["signals"],
    }
    return plan


def write_profile(folder: Path, settings: dict[str, Any], rows: list[dict[str, str]]) -> Profile:
    shutil.copytree(STARTER, folder, ignore=shutil.ignore_patterns("examples"), dirs_exist_ok=True)
    write_examples(folder / "examples" / "tickets.csv", rows)
    with (folder / "profile.yaml").open("w", encoding="utf-8") as file:
        for key, value in settings.items():
            if comment := _COMMENTS.get(key):
                file.write(f"\n# {comment}\n" if file.tell() else f"# {comment}\n")
            style = None if isinstance(value, dict | list) else False
            yaml.safe_dump(
                {key: value},
                file,
                default_flow_style=style,
                allow_unicode=True,
                sort_keys=False,
                width=100,
            )
    return load_profile(folder)
