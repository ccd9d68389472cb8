"""Reads a help centre as it is: Markdown, saved web pages, PDF, DOCX and text, in folders."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from triage_shared.profile import Profile
from triage_shared.profile.articles.blocks import UnusableError
from triage_shared.profile.articles.formats import READERS
from triage_shared.profile.articles.passages import ArticlePassage, passages_of
from triage_shared.profile.policies import is_policy_file

__all__ = [
    "Article",
    "ArticlePassage",
    "article_files",
    "profile_files",
    "read_article",
    "read_articles",
]

_MOST_MEGABYTES = {".md": 2, ".markdown": 2, ".txt": 2}
_MOST_MEGABYTES_WITH_PICTURES = 50
_MOST_PASSAGES = 5_000


@dataclass(frozen=True)
class Article:
    file: str  # The path is relative to the help centre.
    passages: tuple[ArticlePassage, ...] = ()
    # This says why it has no passages, worded to follow the file's name.
    problem: str | None = None


def _walk(folder: Path, seen: set[str]) -> Iterator[os.DirEntry[str]]:
    """Yields all files except hidden files, lock files and a saved web page's `_files` folder."""
    seen.add(os.path.realpath(folder))
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    pages = {entry.name.rpartition(".htm")[0] + "_files" for entry in entries}
    for entry in entries:
        if entry.name.startswith((".", "~$", "__MACOSX")) or entry.name in pages:
            continue
        if not entry.is_dir():
            yield entry
        elif os.path.realpath(entry) not in seen:
            yield from _walk(Path(entry), seen)


def article_files(root: Path) -> dict[str, Path]:
    """Returns the files under `root`, keyed by relative path. `root` may also be one file."""
    if not root.is_dir():
        return {root.name: root} if root.exists() else {}
    folder = root.absolute()
    start = len(str(folder)) + 1
    return {entry.path[start:]: Path(entry) for entry in _walk(folder, set())}


def profile_files(profile: Profile) -> dict[str, Path]:
    """Returns the help centre's files, and those in `policies/` that are not numbered lines."""
    others = article_files(profile.folder / "policies").items()
    loose = {f"policies/{n}": path for n, path in others if "/" in n or not is_policy_file(path)}
    return loose | article_files(profile.articles_path)


def read_article(path: Path, name: str) -> Article:
    """Reads an article and never raises. An unusable file comes back with its `problem`."""
    name = name.encode(errors="replace").decode()  # A file's name need not be valid Unicode.
    try:
        if not (reader := READERS.get(path.suffix.lower())):
            raise UnusableError("is not Markdown, HTML, PDF, DOCX or text")
        if not path.is_file():
            raise UnusableError("is not a file, or links to none")
        most = _MOST_MEGABYTES.get(path.suffix.lower(), _MOST_MEGABYTES_WITH_PICTURES)
        if path.stat().st_size > most * 2**20:
            raise UnusableError(f"is over {most} MB; split it")
        words = [word for word in re.split(r"[-_\s]+", Path(name).stem) if not word.isdigit()]
        numbered = len(words) == 1 and any(character.isdigit() for character in path.stem)
        title = "" if numbered else " ".join(words)  # A name such as KB-104 is no title.
        passages = passages_of(reader(path.read_bytes()), name, title)
        if len(passages) > _MOST_PASSAGES:
            raise UnusableError(f"has over {_MOST_PASSAGES:,} passages; split it")
        if passages:
            return Article(name, tuple(passages))
        raise UnusableError("holds no text but headings and links")
    except UnusableError as error:
        return Article(name, problem=str(error))
    except OSError as error:
        return Article(name, problem=f"cannot be read: {error.strerror}")
    except Exception as error:  # Each format's library raises its own errors.
        return Article(name, problem=f"is damaged ({type(error).__name__})")


def read_articles(files: dict[str, Path]) -> list[Article]:
    return [read_article(path, name) for name, path in files.items()]
