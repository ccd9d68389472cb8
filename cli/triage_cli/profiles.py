"""Finds a profile by name or folder."""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING

import triage_corpus
from triage_cli import bootstrap
from triage_cli.terminal import printable
from triage_shared.errors import UserError
from triage_shared.profile import Profile, load_profile
from triage_shared.profile.references import Problems

if TYPE_CHECKING:
    from triage_shared.profile.articles import Article

CORPUS = Path(triage_corpus.__file__).parent


def profile_folder(name: str) -> Path:
    """Finds a profile's folder. A local profile wins over a bundled one of the same name."""
    bundled = {path.parent.name: path.parent for path in sorted(CORPUS.glob("*/profile.yaml"))}
    folder = Path(name).expanduser()
    if name in bundled and not (folder / "profile.yaml").is_file():
        return bundled[name]
    if not folder.is_dir():
        raise UserError(
            f"`{name}` is neither a folder nor a bundled profile ({', '.join(bundled)})"
        )
    return folder.resolve()


def open_profile(name: str) -> Profile:
    return load_profile(profile_folder(name))


def encoder_problems(profile: Profile) -> Problems:
    """Checks an encoder's folder. A pretrained encoder is not downloaded just for a check."""
    from triage_shared.reader.pretrained import PRETRAINED, find_encoder

    if (name := profile.config.classifier.encoder) not in PRETRAINED:
        try:
            find_encoder(name, profile.folder, bootstrap.settings().cache_dir)
        except UserError as error:
            known = ", ".join(["general", *PRETRAINED])
            yield ("classifier", "encoder"), f"`{name}` is none of {known}, and {error}"


def _counted(things: Sized, noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"


def article_lines(articles: Sequence["Article"]) -> list[str]:
    """Describes what was taken from a help centre, and each file that could not be used."""
    used = [article for article in articles if article.passages]
    passages = [passage for article in used for passage in article.passages]
    taken = f"{_counted(passages, 'passage')} from {_counted(used, 'article')}."
    left = [printable(f"Not used: {a.file} {a.problem}.") for a in articles if a.problem]
    return [taken, *left] if articles else []


def summary(profile: Profile) -> str:
    config = profile.config
    return (
        f"{config.name}: {len(config.categories)} categories, {_counted(config.rules, 'rule')}, "
        f"{_counted(profile.policies, 'policy line')} and {len(profile.examples):,} examples."
    )
