"""Splits mail into sentences, the unit that is scored, marked and checked."""

import re

_BREAK = re.compile(
    r"""(?<=[.!?…])(?<!\b[Nn]o\.)(?<!\b[AaFf][pl]t\.)(?<!\b[MD]r\.)(?<!\bMrs\.)(?<!e\.g\.)[)"'”’]*\s+
    | \n\s*\n\s*
    | (?<![^\n]{60})\n\s*  # a long line that ends without a stop was wrapped by a mail program
    | \n(?=[-*•\d]|[A-Z][a-z]*:)""",
    re.VERBOSE,
)
_LONGEST = 400
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?=\s|$)|\S{{1,{_LONGEST}}}", re.DOTALL)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. An endless one is cut at spaces; nothing is dropped."""
    spans, start = [], 0
    for end, following in [*(m.span() for m in _BREAK.finditer(text)), (len(text), 0)]:
        spans += [piece.span() for piece in _PIECE.finditer(text, start, end)]
        start = following
    return spans


def split_sentences(text: str) -> list[str]:
    return [" ".join(text[start:end].split()) for start, end in sentence_spans(text)]
