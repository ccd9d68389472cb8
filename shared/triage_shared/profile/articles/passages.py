"""Cuts an article into passages, each of which makes sense by itself under its headings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from triage_shared.profile.articles.blocks import (
    MINOR,
    Block,
    Content,
    Heading,
    Items,
    Paragraph,
    Table,
)
from triage_shared.text.sentences import split_sentences

_MOST_WORDS = 90  # The answer model must be able to read a passage whole.
_MOST_CHARACTERS, _LONGEST_HEADING = 2_000, 300
_CAPTION_WORDS = 12  # A paragraph this short above a table is taken for its caption.
_QUESTION_LABEL = re.compile(r"Q\d*[:.]\s+(.{1,200}?\?)\s*(?:A\d*[:.]\s+)?")
_ANSWER_LABEL = re.compile(r"^A\d*:\s+")

_Piece = tuple[list[str], int | None]


@dataclass(frozen=True, slots=True)
class ArticlePassage:
    """A passage. A table row, or a list with its introduction, counts as one sentence."""

    # The id is the file and a number, as in `help/pets.md#2`, or a numbered policy line's id.
    id: str
    file: str
    headings: tuple[str, ...]  # The headings run from the article's title down.
    sentences: tuple[str, ...]
    url: str | None = None
    table: int | None = None  # The rows of one table share this number.
    # The passage may qualify this sentence, which comes just before it in its section.
    preceding: tuple[str, ...] = ()
    # These sentences, the next paragraph of the section, may qualify the passage.
    following: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return " > ".join(self.headings)

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def _ended(text: str) -> str:
    text = text.rstrip(" ;,")
    return text if re.search(r"[.!?…:][)\"'”’]*$", text) else f"{text}."


def _runs(parts: Sequence[str]) -> Iterator[list[str]]:
    """Groups consecutive parts into runs of about equal length that each fit a passage."""
    total = sum(len(part.split()) for part in parts)
    share = total / -(-total // _MOST_WORDS) if total else 0
    run: list[str] = []
    words = 0
    for part in parts:
        size = len(part.split())
        if run and (words >= share or words + size > _MOST_WORDS):
            yield run
            run, words = [], 0
        run.append(part)
        words += size
    if run:
        yield run


def _listed(items: Sequence[str]) -> str:
    return _ended("; ".join(item.rstrip(".;, ") for item in items))


def _of_list(block: Items, lead: list[str]) -> Iterator[list[str]]:
    """`lead` is the paragraph that introduces the list, if one does."""
    if lead and not block.items:  # The list held only links, so its introduction is dropped.
        yield lead[:-1]
    elif lead:
        yield from ([*lead[:-1], f"{lead[-1]} {_listed(run)}"] for run in _runs(block.items))
    elif not any(item.endswith((".", "!", "?")) for item in block.items):
        yield from ([_listed(run)] for run in _runs(block.items))
    elif block.ordered:  # Numbered steps stay together.
        yield from _runs([_ended(item) for item in block.items])
    else:
        yield from (run for item in block.items for run in _runs(split_sentences(_ended(item))))


def _row(cells: Sequence[str], columns: Sequence[str]) -> str:
    if not columns:
        return _ended(": ".join(cell.rstrip(":") for cell in dict.fromkeys(cells) if cell))
    named = zip(columns, cells, strict=True)
    return _listed(
        [f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in named if cell]
    )


def _questions_as_headings(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Heading) and len(block.text) > _LONGEST_HEADING:
            block = Paragraph(block.text)  # Text this long is a paragraph, whatever its style.
        if isinstance(block, Heading):
            yield Heading(block.level, _QUESTION_LABEL.sub(r"\1", block.text))
        elif not isinstance(block, Paragraph):
            yield block
        elif asked := _QUESTION_LABEL.match(block.text):
            yield Heading(MINOR + 1, asked[1])
            yield Paragraph(block.text[asked.end() :])
        elif re.fullmatch(r"[^?]{1,200}\?", block.text) and len(split_sentences(block.text)) == 1:
            yield Heading(MINOR + 1, block.text)
        else:
            yield Paragraph(_ANSWER_LABEL.sub("", block.text))


def _introduces(paragraph: Paragraph, after: Block) -> bool:
    if isinstance(after, Table) and len(paragraph.text.split()) <= _CAPTION_WORDS:
        return True
    unended = isinstance(after, Items) and paragraph.text != _ended(paragraph.text)
    return unended or paragraph.text.endswith(":")


def _pieces(blocks: Sequence[Block]) -> Iterator[_Piece]:
    """Yields each passage's sentences and, for a table row, the table's index in the section."""
    lead: list[str] = []
    for place, block in enumerate(blocks):
        after = blocks[place + 1] if place + 1 < len(blocks) else None
        if isinstance(block, Paragraph):
            runs = list(_runs([*lead, *split_sentences(block.text)]))
            lead = runs.pop() if runs and after and _introduces(block, after) else []
            lead[-1:] = [last if last == _ended(last) else f"{last}:" for last in lead[-1:]]
            yield from (([*run[:-1], _ended(run[-1])], None) for run in runs)
            continue
        if isinstance(block, Items):
            yield from ((run, None) for run in _of_list(block, lead))
        elif isinstance(block, Table):
            for row in filter(any, block.rows):
                yield [" ".join([*lead[-1:], _row(row, block.columns)])], place
            yield from [(lead[:-1], None)] if lead[:-1] else []
        lead = []


def _bounded(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """Cuts overlong text, because a list item or table cell may be pages long."""
    for sentences, table in pieces:
        if len(text := " ".join(sentences)) <= _MOST_CHARACTERS:
            yield sentences, table
        else:
            parts = split_sentences(text)
            yield from ((parts[n : n + 4], table) for n in range(0, len(parts), 4))


def _sections(content: Content, title: str) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    blocks = list(_questions_as_headings(content.blocks))
    opening = blocks[0] if blocks and isinstance(blocks[0], Heading) else None
    titled = opening and (opening.level == 1 or not content.title)
    above = [Heading(0, "" if titled else content.title or title)]
    body: list[Block] = []
    for block in (*blocks, Heading(1, "")):
        if isinstance(block, Heading):
            yield tuple(dict.fromkeys(h.text for h in above if h.text)), body
            above, body = [*(h for h in above if h.level < block.level), block], []
        else:
            body.append(block)


def passages_of(content: Content, file: str, title: str) -> list[ArticlePassage]:
    """Cuts an article into passages. `title` is used if the article has none of its own."""
    passages: list[ArticlePassage] = []
    for headings, blocks in _sections(content, title):
        start = len(passages)
        for sentences, place in _bounded(_pieces(blocks)):
            if any(character.isalnum() for character in "".join(sentences)):
                id, table = f"{file}#{len(passages) + 1}", None if place is None else start + place
                passages.append(
                    ArticlePassage(id, file, headings, tuple(sentences), content.url, table)
                )
        following: tuple[str, ...] = ()
        for n in reversed(range(start, len(passages))):
            prose = n > start and passages[n - 1].table is None and passages[n].table is None
            preceding = passages[n - 1].sentences[-1:] if prose else ()
            passages[n] = replace(passages[n], preceding=preceding, following=following)
            following = passages[n].sentences if passages[n].table is None else following
    return passages
