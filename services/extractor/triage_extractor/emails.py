"""Parses an email, and sorts its parts into body text and files."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from triage_extractor.flowed import unflow
from triage_extractor.line_breaks import break_lines
from triage_extractor.markup import DATA_URL, html_to_text, without_markup
from triage_extractor.mime import MimePart, split
from triage_extractor.parsed_mail import File, ParsedMail
from triage_extractor.quota import Quota, Resource
from triage_shared.mail.headers import decode_words
from triage_shared.mail.text import clean, decode_in_pieces

_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset\s?=\s?[\"']?([\w-]{1,40})", re.I)
_DATA_URL = re.compile(DATA_URL.pattern.encode())
# Exchange turns the text that follows an inline file into attachments with such names.
_CONTINUATION = re.compile(r"ATT\d{4,8}\.+(?:txt|html?)", re.I)
_GMAIL_REACTION = "text/vnd.google.email-reaction+json"
_POINTS_TO_HTML = re.compile(
    r"\bhtml\b|(?:view|open|read|see) (?:this|it|the)\b.{0,40}(?:browser|online)"
    r"|(?:no|not have a) (?:plain.)?text (?:version|part|body)|multi-?part message in mime",
    re.I,
)


def read_html(data: bytes, charset: str, quota: Quota, resource: Resource) -> str:
    if not charset and (meta := _META_CHARSET.search(data, 0, 4096)):
        charset = "" if meta[1].lower().startswith(b"utf-16") else meta[1].decode()
    if charset.lower().startswith("utf-16") or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data, charset = b"".join(map(str.encode, decode_in_pieces(data, charset))), "utf-8"
    return clean(html_to_text(quota.decode(resource, _DATA_URL.sub(b"", data), charset)))


def _is_body(part: MimePart) -> bool:
    # A multipart whose boundary never appears is read as text, so that its words are not lost.
    if part.content_type.startswith("multipart/"):
        return True
    if part.content_type not in ("text/plain", "text/html", "text/enriched"):
        return False
    if name := part.filename:
        return bool(_CONTINUATION.fullmatch(name))
    return part.headers.keyword("content-disposition") != "attachment"


def _is_useless(plain: str) -> bool:
    """Returns whether the plain part is blank, only points to the HTML, or lacks line breaks."""
    points_away = len(plain) < 300 and _POINTS_TO_HTML.search(plain)
    return not plain.strip() or bool(points_away) or break_lines(plain) != plain


class _BodyReader:
    def __init__(self, quota: Quota, resource: Resource) -> None:
        self._quota = quota
        self._resource: Resource = resource
        self.files: list[File] = []
        self.reaction = False

    def read(self, part: MimePart, depth: int, want_text: bool = True) -> str:
        """Returns the part's text, and collects its files even if the text is not wanted."""
        if part.content_type == "multipart/alternative" and part.children:
            return self._choose(part, depth, want_text)
        if part.children:
            texts = [self.read(child, depth + 1, want_text) for child in part.children]
            return "\n\n".join(filter(None, texts))
        charset = part.headers.parameter("content-type", "charset")
        content = part.content()
        self.reaction |= part.headers.keyword("content-disposition") == "reaction"
        if part.content_type == _GMAIL_REACTION:
            self.reaction = True
            return ""
        if _is_body(part) and not content.startswith(b"%PDF-"):
            return self._text(part, content, charset) if want_text else ""
        self.files.append(File(part.filename, content, part.content_type, charset, depth))
        return ""

    def _choose(self, part: MimePart, depth: int, want_text: bool) -> str:
        """Returns the plain alternative, or the next one if that is useless."""
        text = ""
        for child in sorted(part.children, key=lambda child: child.content_type != "text/plain"):
            if (other := self.read(child, depth + 1, want_text and _is_useless(text))).strip():
                text = other
        return text

    def _text(self, part: MimePart, content: bytes, charset: str) -> str:
        if part.content_type == "text/html":
            return read_html(content, charset, self._quota, self._resource)
        text = clean(self._quota.decode(self._resource, content, charset))
        if part.headers.parameter("content-type", "format").lower() == "flowed":
            text = unflow(text, part.headers.parameter("content-type", "delsp").lower() == "yes")
        return clean(without_markup(text)) if text.lstrip().startswith("<") else text


def open_mail(raw: bytes, quota: Quota, depth: int = 0) -> ParsedMail:
    root = split(raw, quota, depth)
    reader = _BodyReader(quota, "file_text" if depth else "body")
    body = reader.read(root, depth)
    subject = decode_words(root.headers["subject"])
    return ParsedMail(root.headers, subject, body, reader.files, reaction=reader.reaction)
