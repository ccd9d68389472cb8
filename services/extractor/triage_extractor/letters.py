"""An email or a JSON ticket, opened into one shape: header fields, body text and files."""

import io
import re
from dataclasses import dataclass, field

from triage_extractor.authentication import Verdict
from triage_extractor.budget import Budget, Resource
from triage_extractor.headers import Headers, decode_words, from_base64, message_ids
from triage_extractor.markup import html_to_text, without_markup
from triage_extractor.mime import Part, split
from triage_extractor.run_on import break_lines
from triage_extractor.text import clean, lines_of, one_line
from triage_schemas.inbound import InboundTicket

_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset\s?=\s?[\"']?([\w-]{1,40})", re.I)
_DATA_URL = re.compile(r"data:[\w/+.-]{0,80};base64,[A-Za-z0-9+/=\r\n]*+")
_DATA_URL_BYTES = re.compile(_DATA_URL.pattern.encode())
# Exchange turns the text that follows an inline file into attachments with such names.
_CONTINUATION = re.compile(r"ATT\d{4,8}\.+(?:txt|html?)", re.I)
_MOST_REFERENCES = 100
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_POINTS_TO_HTML = re.compile(
    r"\bhtml\b|(?:view|open|read|see) (?:this|it|the)\b.{0,40}(?:browser|online)"
    r"|(?:no|not have a) (?:plain.)?text (?:version|part|body)|multi-?part message in mime",
    re.I,
)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)
    declared_type: str = ""
    charset: str = ""
    depth: int = 0


@dataclass
class Letter:
    headers: Headers
    subject: str
    body: str = ""
    files: list[File] = field(default_factory=list)
    case_ref: str | None = None  # these two are given only by a JSON ticket
    sender_auth: Verdict = None
    references: tuple[str, ...] = field(init=False)  # the Message-IDs that it follows, oldest first

    def __post_init__(self) -> None:
        named = f"{self.headers['references']} {self.headers['in-reply-to']}".strip()
        self.references = message_ids(named)[-_MOST_REFERENCES:] if named else ()


def _unflow(text: str, delete_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next one of the same quote level."""
    joined, open_level = io.StringIO(), None
    for number, line in enumerate(lines_of(text)):
        words = line.lstrip(">")
        level, words = len(line) - len(words), words.removeprefix(" ")
        apart = words.strip() in ("", "--")
        if level != open_level or apart:
            joined.write("\n" * bool(number) + (">" * level + " " if level else ""))
        flows = words.endswith(" ") and not apart
        joined.write(words[:-1] if flows and delete_space else words)
        open_level = level if flows else None
    return joined.getvalue()


def read_html(data: bytes, charset: str, budget: Budget, resource: Resource) -> str:
    if not charset and (meta := _META_CHARSET.search(data, 0, 4096)):
        charset = "" if meta[1].lower().startswith(b"utf-16") else meta[1].decode()
    return clean(html_to_text(budget.decode(resource, _DATA_URL_BYTES.sub(b"", data), charset)))


def _is_body(part: Part) -> bool:
    # A multipart whose boundary never comes is read as text, so that its words are not lost.
    if part.content_type.startswith("multipart/"):
        return True
    if part.content_type not in ("text/plain", "text/html", "text/enriched"):
        return False
    if name := part.filename:
        return bool(_CONTINUATION.fullmatch(name))
    return part.headers.keyword("content-disposition") != "attachment"


def _is_useless(plain: str) -> bool:
    """Blank, only a pointer to the HTML, or with its lines run together, as Yahoo writes it."""
    points_away = len(plain) < 300 and _POINTS_TO_HTML.search(plain)
    return not plain.strip() or bool(points_away) or break_lines(plain) != plain


class _Reader:
    def __init__(self, budget: Budget, resource: Resource) -> None:
        self._budget = budget
        self._resource: Resource = resource
        self.files: list[File] = []

    def read(self, part: Part, depth: int, want_text: bool = True) -> str:
        """The part's text. Its files are collected even where its text is not wanted."""
        if part.content_type == "multipart/alternative" and part.children:
            return self._choose(part, depth, want_text)
        if part.children:
            texts = [self.read(child, depth + 1, want_text) for child in part.children]
            return "\n\n".join(filter(None, texts))
        charset = part.headers.parameter("content-type", "charset")
        content = part.content()
        if _is_body(part) and not content.startswith(b"%PDF-"):
            return self._text(part, content, charset) if want_text else ""
        self.files.append(File(part.filename, content, part.content_type, charset, depth))
        return ""

    def _choose(self, part: Part, depth: int, want_text: bool) -> str:
        """The plain version, unless it is useless."""
        text = ""
        for child in sorted(part.children, key=lambda child: child.content_type != "text/plain"):
            if (other := self.read(child, depth + 1, want_text and _is_useless(text))).strip():
                text = other
        return text

    def _text(self, part: Part, content: bytes, charset: str) -> str:
        if part.content_type == "text/html":
            return read_html(content, charset, self._budget, self._resource)
        text = clean(self._budget.decode(self._resource, content, charset))
        if part.headers.parameter("content-type", "format").lower() == "flowed":
            text = _unflow(text, part.headers.parameter("content-type", "delsp").lower() == "yes")
        return clean(without_markup(text)) if text.lstrip().startswith("<") else text


def open_mail(raw: bytes, budget: Budget, depth: int = 0) -> Letter:
    root = split(raw, budget, depth)
    reader = _Reader(budget, "file_text" if depth else "body")
    body = reader.read(root, depth)
    return Letter(root.headers, decode_words(root.headers["subject"]), body, reader.files)


def open_ticket(content: bytes, budget: Budget) -> Letter:
    ticket = InboundTicket.model_validate_json(content)
    fields = [("from", ticket.sender[:4000])]
    if ticket.message_id:
        fields.append(("message-id", ticket.message_id))
    if ticket.references:
        fields.append(("references", " ".join(f"<{id.strip('<> ')}>" for id in ticket.references)))
    body = clean(without_markup(budget.clip("body", _DATA_URL.sub("", ticket.body))))
    files = [
        File(
            one_line(file.filename),
            from_base64(file.content_base64.rpartition("base64,")[2].encode().translate(_URL_SAFE)),
            file.content_type.partition(";")[0].strip().lower(),
        )
        for file in ticket.attachments[: budget.limits.max_attachments + 1]
    ]
    subject = decode_words(budget.clip("body", ticket.subject))
    return Letter(Headers(fields), subject, body, files, ticket.case_ref, ticket.sender_auth)
