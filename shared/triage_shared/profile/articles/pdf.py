"""Reads a PDF as lines, keeping the spacing that shows its headings and tables."""

import io
import logging
import re
from collections import Counter

import pypdf

from triage_shared.profile.articles.blocks import UnusableError
from triage_shared.profile.articles.lines import TextLine, text_lines

_MOST_PAGES = 500
_MARGIN_LINES = 2


def _page_lines(page: pypdf.PageObject) -> list[TextLine]:
    """Returns a page's lines, keeping the gaps between table columns and between paragraphs."""
    if page.get_contents() is None:
        return []
    return text_lines(page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False))


def _without_margins(pages: list[list[TextLine]]) -> list[TextLine]:
    """Drops the running heads and page numbers, which most pages repeat at their edges."""

    def shape(line: TextLine) -> str:
        return re.sub(r"\d+", "0", " ".join(line.text.split()))

    edges = [{*page[:_MARGIN_LINES], *page[-_MARGIN_LINES:]} for page in pages]
    counts = Counter(text for lines in edges for text in set(map(shape, lines)))
    kept: list[TextLine] = []
    for page, edge in zip(pages, edges, strict=True):
        repeated = {line for line in edge if counts[shape(line)] > max(1, len(pages) / 2)}
        numbers = {line for line in edge if re.fullmatch(r"(Page )?0( (of|/) 0)?", shape(line))}
        lines = [line for line in page if line not in repeated | numbers]
        if lines and lines[0].text[0].islower():  # A sentence runs on from the page before.
            lines[0] = TextLine(lines[0].text)
        kept += lines
    return kept


def pdf_lines(data: bytes) -> list[TextLine]:
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if len(pages) > _MOST_PAGES:
            raise UnusableError(f"has over {_MOST_PAGES} pages; split it")
        lines = _without_margins(list(map(_page_lines, pages)))
    except pypdf.errors.FileNotDecryptedError:
        raise UnusableError("is locked with a password") from None
    if not lines:
        raise UnusableError("holds only pictures of its pages; save it with its text")
    return lines
