"""Parses header fields, including the malformed ones that mail programs write."""

import binascii
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from triage_shared.mail.text import decode, one_line

MAX_BYTES = 512 * 1024

# A line that starts with two dashes is a boundary, even with a colon in it.
_FIELD = re.compile(rb"(?!--)([!-9;-~]{1,200})[ \t]{0,8}:([^\n]*+(?:\n[ \t][^\n]*+)*+)\n?")
# This matches lines that a relay wrapped without indenting them, if real fields follow.
_STRAY = re.compile(
    rb"(?:(?!--)[^\r\n]++\r?\n){1,3}?(?=(?i:from|to|subject|date|received|message-id|mime-version"
    rb"|content-[a-z-]{1,30}|x-[a-z-]{1,60}):)"
)
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:>?From (?! *:)[^\n]*\n)?")
_BLANK = re.compile(rb"\r*\n")
_WORD = re.compile(r"=\?([\w.:-]{1,40})(?:\*[\w-]{1,20})?\?([bq])\?([^?]*+)\?=", re.I | re.A)
_PARAMETER = re.compile(
    r'[;\s]([\w-]{1,40})(?:\*(\d{1,3}))?(\*)?\s{0,8}=\s{0,8}(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))'
)
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_BASE64_LETTER = re.compile(rb"[A-Za-z0-9+/]")
_NOT_BASE64 = _BASE64_LETTER.sub(b"", bytes(range(256))).replace(b"=", b"")
_BASE64_RUN = re.compile(rb"[^=]{2,65536}")  # A long run is cut at a multiple of four.


class Headers:
    """Names are lower case. Values are unfolded, and their encoded words are left as they are."""

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self.fields = list(fields)
        self._first = dict(reversed(self.fields))

    def __contains__(self, name: str) -> bool:
        return name in self._first

    def __getitem__(self, name: str) -> str:
        """Returns the topmost value, or an empty string."""
        return self._first.get(name, "")

    def has_any(self, names: Iterable[str]) -> bool:
        return not self._first.keys().isdisjoint(names)

    def all(self, *names: str) -> str:
        return ", ".join([value for name, value in self.fields if name in names])

    def keyword(self, name: str) -> str:
        """Returns the value before its parameters and comments, such as `text/plain`."""
        if name not in self._first:
            return ""
        words = self[name].partition(";")[0].partition("(")[0].split(maxsplit=1)
        return words[0].strip('"').lower() if words else ""

    def parameter(self, name: str, wanted: str) -> str:
        """Returns a parameter's value, joined and decoded as RFC 2231 describes."""
        if wanted not in self[name].lower():
            return ""
        found = [m for m in _PARAMETER.finditer(self[name]) if m[1].lower() == wanted]
        if not found:
            return ""
        pieces = sorted((m for m in found if m[2] or m[3]), key=lambda m: int(m[2] or 0))
        charset = ""
        data: list[bytes] = []
        for match in pieces or found[:1]:
            value = (match[5] or "").strip() if match[4] is None else match[4].replace('\\"', '"')
            if match[3] and not data and value.count("'") >= 2:
                charset, _, value = value.split("'", 2)
            data.append(unquote_to_bytes(value) if match[3] else value.encode())
        return (
            decode(b"".join(data), charset) if charset else b"".join(data).decode(errors="replace")
        )


def read_headers(raw: bytes, start: int = 0) -> tuple[Headers, int]:
    """Returns up to `MAX_BYTES` of fields from `start`, and where the body begins."""
    fields: list[tuple[str, str]] = []
    at, end = start, start + MAX_BYTES
    while True:
        if match := _FIELD.match(raw, at, end):
            value = match[2].replace(b"\r", b"").replace(b"\n", b"").strip()
            fields.append((match[1].decode().lower(), value.decode(errors="replace")))
        elif not (fields and (match := _STRAY.match(raw, at, min(end, at + 4000)))):
            break
        at = match.end()
    blank = _BLANK.match(raw, at)
    return Headers(fields), blank.end() if blank else at


def message_start(raw: bytes) -> int:
    """Returns the offset after any byte order mark, blank lines and mbox separator."""
    lead_in = _LEAD_IN.match(raw)
    return lead_in.end() if lead_in else 0


def with_line_feeds(raw: bytes) -> bytes:
    return raw if b"\n" in raw else raw.replace(b"\r", b"\n")


def top_headers(raw: bytes) -> Headers:
    raw = with_line_feeds(raw)
    return read_headers(raw, message_start(raw))[0]


def from_base64(data: bytes) -> bytes:
    """Decodes base64 despite stray characters, missing padding, or padding in the middle."""
    padding = data.find(b"=")
    if padding < 0 or not _BASE64_LETTER.search(data, padding):
        with suppress(binascii.Error):  # The usual case needs no copy.
            return binascii.a2b_base64(data)
    decoded = io.BytesIO()
    for run in _BASE64_RUN.finditer(data.translate(None, _NOT_BASE64)):
        letters = run[0][:-1] if len(run[0]) % 4 == 1 else run[0]
        decoded.write(binascii.a2b_base64(letters + b"=="))
    return decoded.getvalue()


def decode_words(value: str) -> str:
    """Decodes RFC 2047 words. Neighbours are joined first, as mailers split inside a character."""
    if "=?" not in value:
        return one_line(value)
    pieces: list[str] = []
    pending, charset, at = bytearray(), "", 0
    for word in _WORD.finditer(value):
        between = value[at : word.start()]
        if at and not between.strip():
            between = ""
        # Each ISO-2022 word ends its own escape sequence, and cannot be joined to the next.
        if between or word[1].lower() != charset or "2022" in charset:
            pieces += [decode(bytes(pending), charset), between]
            pending.clear()
        charset, data, at = word[1].lower(), word[3].encode(), word.end()
        pending += from_base64(data) if word[2] in "bB" else binascii.a2b_qp(data, header=True)
    return one_line("".join([*pieces, decode(bytes(pending), charset), value[at:]]))


def message_ids(value: str) -> tuple[str, ...]:
    """Returns each distinct id in angle brackets. A lone id without brackets is given them."""
    if not value:
        return ()
    found = _MESSAGE_ID.findall(value) or _MESSAGE_ID.findall(f"<{value.strip()}>")
    return tuple(dict.fromkeys(found))
