"""Finds the help articles that a draft quotes, and that have changed since it was drafted."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from triage_gate import revision
from triage_schemas.decision import Decision
from triage_shared.profile import Profile
from triage_shared.profile.articles import profile_files, read_article
from triage_shared.text.sentences import split_sentences


class ChangedArticle(NamedTuple):
    """`missing` are the quoted sentences that it no longer has. A deleted file has no time."""

    file: str
    modified_at: float | None
    missing: list[str]


def quoted_sentences(profile: Profile, decision: Decision, text: str) -> dict[str, list[str]]:
    """Returns the sentences that `text` takes from each article, by the article's file."""
    quoted: dict[str, list[str]] = {}
    for excerpt in (*revision.quoted_articles(profile, decision), *decision.passages):
        sentences = [sentence for sentence in split_sentences(excerpt.text) if sentence in text]
        if sentences and excerpt.id not in profile.policies:
            quoted.setdefault(excerpt.file, []).extend(sentences)
    return quoted


@lru_cache(maxsize=64)
def _text_of(path: Path, version: tuple[int, int]) -> str:
    """Returns an article's text. `version` only renews the cache when the file changes."""
    return " ".join(passage.text for passage in read_article(path, path.name).passages)


def changed_articles(
    profile: Profile, quoted: dict[str, list[str]], drafted_at: float
) -> Iterator[ChangedArticle]:
    """Yields the quoted articles that have changed, and blocks while it reads them.

    Any later edit counts, since it may qualify what is quoted.
    """
    files = profile_files(profile)
    for name, sentences in quoted.items():
        try:
            status = files[name].stat()
        except (KeyError, OSError):
            yield ChangedArticle(name, None, sentences)
            continue
        text = _text_of(files[name], (status.st_ctime_ns, status.st_size))
        missing = [sentence for sentence in sentences if sentence not in text]
        if missing or status.st_mtime > drafted_at:
            yield ChangedArticle(name, status.st_mtime, missing)
