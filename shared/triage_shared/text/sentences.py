"""Splits mail into sentences, the unit that is scored, marked and checked."""

import re
from collections.abc import Iterator

_BREAK = re.compile(
    r"""(?<=[.!?…])(?<!\b[Nn]o\.)(?<!\b[AaFf][pl]t\.)(?<!\b[MD]r\.)(?<!\bMrs\.)(?<!e\.g\.)[)"'”’]*\s+
    | \n\s*\n\s*
    | (?<![^\n]{60})\n\s*  # a long line that ends without a stop was wrapped by a mail program
    | \n(?=[-*•\d]|[A-Z][a-z]*:)""",
    re.VERBOSE,
)
_LONGEST = 400
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?=\s|$)|\S{{1,{_LONGEST}}}", re.DOTALL)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in _BREAK.finditer(text):
        for piece in _PIECE.finditer(text, start, gap.start()):
            yield piece.span()
        start = gap.end()
    for piece in _PIECE.finditer(text, start):
        yield piece.span()


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Finds where each sentence starts and ends. An overlong one is split at spaces."""
    return list(_spans(text))


def split_sentences(text: str) -> list[str]:
    """Returns the sentences. Equal ones share a string, as a text may repeat one many times."""
    seen: dict[str, str] = {}
    sentences = (" ".join(text[start:end].split()) for start, end in _spans(text))
    return [seen.setdefault(sentence, sentence) for sentence in sentences]
