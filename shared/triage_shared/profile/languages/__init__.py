"""All the wording that Triage itself puts into a reply, in one folder for each language.

To add a language, copy `en/` to a folder named for its code, and translate both files.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent
ENGLISH = "en"


@dataclass(frozen=True)
class Language:
    """`en/words.yaml` explains the words. `replies` is a file in the form of a profile's own."""

    replies: Path
    conjunction: str
    unnamed: str
    reminder: str


@cache
def reply_language(code: str) -> Language:
    """Raises `ValueError` for a language that has no folder."""
    known = sorted(path.parent.name for path in FOLDER.glob("*/words.yaml"))
    if code not in known:
        raise ValueError(f"Triage has no replies in `{code[:40]}`; it has {', '.join(known)}")
    words = yaml.safe_load((FOLDER / code / "words.yaml").read_bytes())
    return Language(replies=FOLDER / code / "replies.yaml", **words)
