"""Reads a web page's article, without the site around it. Markdown and DOCX come here as HTML."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from triage_shared.profile.articles.blocks import (
    MINOR,
    Block,
    Content,
    Heading,
    Items,
    Paragraph,
    Table,
)

_NEVER_TEXT = "script, style, noscript, template, svg, iframe, select, textarea, del, s, strike"
_SITE = (
    "nav, footer, aside, form, dialog, button, label, [role=navigation], [role=banner],"
    " [role=contentinfo], [role=dialog], [role=alertdialog], [role=search], [role=complementary]"
)
_HIDDEN = "[hidden], [aria-hidden=true], [style*='display:none'], [style*='display: none']"
# Sites use these words in the class names and ids of what surrounds an article.
_SITE_NAME = re.compile(
    r"(?<![a-z])(cookies?|consent|gdpr|banner|breadcrumbs?|nav|navbar|navigation|menu|sidebar"
    r"|footer|masthead|related|relatives|recent|share|social|votes?|feedback|rating|comments?"
    r"|newsletter|subscribe|promo|announcement|popup|modal|toc|skip|meta|author|byline)(?![a-z])"
)
_BODIES = (
    "[itemprop=articleBody], .article-body, .article__body, .article-content, #fullArticle",
    "article",
    "main, [role=main]",
)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_INLINE = frozenset({
    "-text", "-comment", "a", "abbr", "b", "bdi", "big", "br", "cite", "code", "em", "font", "i",
    "img", "ins", "kbd", "mark", "q", "samp", "small", "span", "strong", "sub", "sup", "time",
    "tt", "u", "var", "wbr",
})  # fmt: skip
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")
_MOST_SPAN = 50


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _size(node: LexborNode) -> int:
    return len(_tidy(node.text()))


def _is_only(nodes: list[LexborNode], tags: str) -> bool:
    """Returns whether all of the nodes' text is inside these tags, as in a line of links."""
    inside = [found for node in nodes if node.is_element_node for found in node.css(tags)]
    letters = [re.sub(r"\W", "", "".join(n.text() for n in some)) for some in (inside, nodes)]
    return bool(inside) and len(letters[0]) >= len(letters[1])


def _drop_site(root: LexborNode) -> None:
    """Removes navigation, but never an element that holds most of the text."""
    named = [
        node
        for node in root.css("[class], [id]")
        if _SITE_NAME.search(f"{node.attributes.get('class')} {_widget_id(node)}".lower())
    ]
    banners = [node for node in root.css("header") if not node.css_first(_HEADINGS)]
    # An accordion hides its answers until they are clicked, and puts its questions on buttons.
    panels = {node.attributes["aria-controls"] for node in root.css("[aria-controls]")}
    hidden = [node for node in root.css(_HIDDEN) if node.id is None or node.id not in panels]
    site = [
        node for node in root.css(_SITE) if not _is_question_button(node) and not _is_note(node)
    ]
    most = _size(root) * 0.6
    for node in (*named, *banners, *hidden, *site):
        holds_article = node.css_first("h1, article, main") and node.css_first("p")
        if node != root and not holds_article and (node.tag == "nav" or _size(node) < most):
            node.decompose(recursive=False)


def _widget_id(node: LexborNode) -> str:
    """Ignores the id of a heading or section, which copies a title that may mention cookies."""
    return node.id or "" if node.tag in ("div", "ul", "p") else ""


def _is_question_button(node: LexborNode) -> bool:
    in_heading = node.parent is not None and node.parent.tag in _HEADINGS.split(", ")
    return node.tag in ("button", "label") and (in_heading or node.text().strip().endswith("?"))


def _is_note(node: LexborNode) -> bool:
    """Returns whether the node is an aside among paragraphs, which may hold a rule's exception."""
    if node.tag != "aside" or node.css_first("a") or not node.parent:
        return False
    return node.parent.tag != "body" and any(n.tag == "p" for n in node.parent.iter())


def _article(page: LexborHTMLParser, body: LexborNode) -> LexborNode:
    for selector in _BODIES:
        found = [node for node in page.css(selector) if _size(node)]
        if found and _size(largest := max(found, key=_size)) > 0.7 * sum(map(_size, found)):
            return largest
    return body


class _Reader:
    def __init__(self, url: str | None) -> None:
        self._url = url

    def blocks(self, parent: LexborNode) -> Iterator[Block]:
        run: list[LexborNode] = []
        for node in parent.iter(include_text=True):
            if node.tag in _INLINE and not (node.is_element_node and node.css_first("p, div, li")):
                run.append(node)
            else:
                yield from self._lines(run)
                yield from self._block(node)
                run = []
        yield from self._lines(run)

    def _block(self, node: LexborNode) -> Iterator[Block]:
        tag = node.tag or ""
        if re.fullmatch("h[1-6]", tag):
            yield Heading(int(tag[1]), _tidy(node.text()).strip("#¶ "))
        elif tag in ("summary", "dt", "caption", "button"):
            yield Heading(MINOR, _tidy(node.text()))
        elif tag in ("ul", "ol") and not node.css_first(f"{_HEADINGS}, details, table"):
            items = [item for item in node.iter() if not _is_only([item], "a")]
            yield Items([text for item in items if (text := self._item(item))], tag == "ol")
        elif tag == "table" and not node.css_first(f"{_HEADINGS}, td table"):
            yield from (Heading(MINOR, _tidy(n.text())) for n in node.css("caption"))
            yield from self._table(node)
        else:
            yield from self.blocks(node)

    def _lines(self, run: list[LexborNode]) -> Iterator[Block]:
        """Yields inline nodes as paragraphs. A short, bold first line with no stop is a heading."""
        breaks = [n for n, node in enumerate(run) if node.tag == "br"]
        first = run[: breaks[0]] if breaks else run
        title = _tidy("".join(node.text() for node in first))
        if _is_only(first, "b, strong") and not title.endswith((".", "!")) and len(title) < 120:
            yield Heading(MINOR, title)
            run = run[len(first) :]
        if not _is_only(run, "a"):
            texts = re.split(r"\n\s*\n", "".join(map(self._text, run)))
            lines = ([_tidy(line) for line in text.strip().split("\n")] for text in texts)
            yield from (Paragraph(_joined(some)) for some in lines if any(some))

    def _text(self, node: LexborNode) -> str:
        """Only `<br>` gives a line break. A link keeps its address, which a reply needs."""
        if node.is_text_node:
            return re.sub(r"\s+", " ", node.text())
        if node.tag == "br":
            return "\n"
        if not node.is_element_node:
            return ""
        text = "".join(map(self._text, node.iter(include_text=True)))
        target = node.attributes.get("href") if node.tag == "a" else None
        if target and text.strip() and not target.startswith("#"):
            address = web_address(target, self._url) or ""
            address = target[7:].partition("?")[0] if target.startswith("mailto:") else address
            if address and address.split("://")[-1].rstrip("/") not in text:
                return f"{text} ({address})"
        return text if node.tag in _INLINE else f" {text} "

    def _item(self, item: LexborNode) -> str:
        """Returns a list item's or cell's text, followed by that of any list nested in it."""
        own = [node for node in item.iter(include_text=True) if node.tag not in ("ul", "ol")]
        inner = [li for node in item.iter() if node.tag in ("ul", "ol") for li in node.iter()]
        text = _tidy("".join(map(self._text, own)))
        below = ", ".join(self._item(li).rstrip(".;,") for li in inner)
        return f"{text.rstrip(':.')}: {below}".removeprefix(": ") if below else text

    def _table(self, table: LexborNode) -> Iterator[Block]:
        """Yields a table's blocks. A merged cell is repeated in every place that it covers."""
        lines = table.css("tr")
        grid: list[dict[int, str]] = [{} for _ in lines]
        for top, line in enumerate(lines):
            left = 0
            for cell in line.iter():
                while left in grid[top]:
                    left += 1
                text, wide = self._item(cell), _span(cell, "colspan")
                for row in grid[top : top + _span(cell, "rowspan")]:
                    row.update(dict.fromkeys(range(left, left + wide), text))
        width = max((max(row, default=-1) + 1 for row in grid), default=0)
        rows = [[row.get(n, "") for n in range(width)] for row in grid]
        if width < 2 or len(rows) < 2:  # This table is only for layout.
            yield from (block for cell in table.css("td, th") for block in self.blocks(cell))
            return
        marked = [_is_only(list(line.iter()), "th, b, strong") for line in lines]
        # Two plain columns are as often names with their values as a header with its rows.
        pairs = width == 2 and (lines[0].css_first("th") or re.search(r"\d|\.$", rows[0][1]))
        headers = (marked.index(False) if False in marked else 1) or (0 if pairs else 1)
        columns = [" ".join(dict.fromkeys(names)) for names in zip(*rows[:headers], strict=True)]
        yield Table(columns, rows[headers:])


def _joined(lines: list[str]) -> str:
    """Joins lines, adding a separator after one with no full stop, as in an address."""
    ended = [line if line[-1] in ".!?:;," else f"{line};" for line in lines[:-1] if line]
    return " ".join([*ended, lines[-1]])


def _span(cell: LexborNode, name: str) -> int:
    value = cell.attributes.get(name) or ""
    return min(max(int(value[:4]), 1), _MOST_SPAN) if value.isdecimal() else 1


def web_address(text: object, base: str | None = None) -> str | None:
    """Returns the absolute address, or None if it is not an http or https address."""
    try:
        address = urljoin(base or "", text.strip()) if isinstance(text, str) else ""
    except ValueError:
        return None
    return address if re.fullmatch(r"https?://[^\s<>\"]{1,500}", address) else None


def read_fragment(markup: str, url: str | None = None) -> list[Block]:
    """Reads HTML that holds only the article, with no page around it."""
    return _blocks(_parsed(markup).body, url)


def _parsed(markup: str) -> LexborHTMLParser:
    page = LexborHTMLParser(markup)
    for node in page.css(_NEVER_TEXT):
        node.decompose(recursive=False)
    return page


def _blocks(root: LexborNode | None, url: str | None) -> list[Block]:
    return list(_Reader(url).blocks(root)) if root else []


def read_page(markup: str) -> Content:
    page = _parsed(markup)
    links = page.css("link[rel=canonical], meta[property='og:url']")
    addresses = [node.attributes.get("href") or node.attributes.get("content") for node in links]
    url = next(filter(None, map(web_address, [*addresses, *_SAVED_FROM.findall(markup)])), None)
    if not page.body:
        return Content([])
    root = _article(page, page.body)
    titles = page.css("article h1") or page.css("main h1") or page.css("title") or page.css("h1")
    title = re.split(r" [|–—] ", _tidy(titles[0].text()))[0] if titles else ""
    _drop_site(root)
    return Content(_blocks(root, url), title, url)
