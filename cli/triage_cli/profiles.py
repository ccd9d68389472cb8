"""Finds a profile by name or folder."""

from pathlib import Path

import triage_corpus
from triage_shared.errors import UserError
from triage_shared.profile import Profile, load_profile

CORPUS = Path(triage_corpus.__file__).parent


def profile_folder(name: str) -> Path:
    """A folder that holds a profile comes before a bundled business of the same name."""
    bundled = {path.parent.name: path.parent for path in sorted(CORPUS.glob("*/profile.yaml"))}
    folder = Path(name).expanduser()
    if name in bundled and not (folder / "profile.yaml").is_file():
        return bundled[name]
    if not folder.is_dir():
        raise UserError(f"`{name}` is no folder and no bundled profile ({', '.join(bundled)})")
    return folder.resolve()


def open_profile(name: str) -> Profile:
    return load_profile(profile_folder(name))


def summary(profile: Profile) -> str:
    config = profile.config
    return (
        f"{config.name}: {len(config.categories)} categories, {len(config.rules)} rules, "
        f"{len(profile.policies):,} policy lines and {len(profile.examples):,} examples."
    )
