"""Decodes bytes to text, and cleans text into plain lines."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import webencodings

_CONTROL = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffc\ud800-\udfff]"
)
# These colour codes come with text pasted from a terminal.
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_BREAK = re.compile("[\r\x0b\x0c\u2028\u2029]")
_LINE_END = re.compile(r"(?<![ \t])[ \t]++\n")
_GAP = re.compile(r"\n{3,}")
PIECE = 1024 * 1024
_UNICODE_PIECE = 2000
_MOST_LINES = 50_000  # Only this many lines are split off at each end of a text.
# Mail libraries write these names, which browsers do not know.
_ALIASES = {
    "cp874": "windows-874",
    "cp932": "shift_jis",
    "cp936": "gbk",
    "cp949": "euc-kr",
    "cp950": "big5",
    "latin-1": "latin1",
}


@lru_cache(maxsize=64)
def _encoding(label: str) -> webencodings.Encoding:
    """Looks up a charset label as a browser does. A missing or unknown label gives UTF-8."""
    encoding = webencodings.lookup(_ALIASES.get(label.lower(), label)) if label.isascii() else None
    return webencodings.UTF8 if encoding is None or encoding.name == "replacement" else encoding


def decode(data: bytes, label: str = "") -> str:
    text: str = webencodings.decode(data, _encoding(label))[0]
    return text


def decode_in_pieces(data: bytes, label: str) -> Iterator[str]:
    """Decodes piece by piece, since one emoji makes a string take four bytes a letter."""
    if len(data) <= PIECE:
        yield decode(data, label)
        return
    decoder = webencodings.IncrementalDecoder(_encoding(label))
    for at in range(0, len(data), PIECE):
        yield decoder.decode(data[at : at + PIECE], final=at + PIECE >= len(data))


def normalise_unicode(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Normalises piece by piece, because a long run of combining marks takes quadratic time."""
    if text.isascii():
        return text
    pieces = (text[at : at + _UNICODE_PIECE] for at in range(0, len(text), _UNICODE_PIECE))
    return "".join([unicodedata.normalize(form, piece) for piece in pieces])


def clean(text: str) -> str:
    """Normalises accents and line breaks, and removes control and direction characters."""
    text = normalise_unicode("NFC", text)
    # This quick test passes most text. The two named characters count as printable.
    if text.replace("\n", "").isprintable() and "\u034f" not in text and "\ufffc" not in text:
        return text
    text = _BREAK.sub("\n", _COLOUR.sub("", text).replace("\r\n", "\n"))
    return _CONTROL.sub("", text).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def tidy(text: str) -> str:
    """Removes spaces at the ends of lines, and leaves at most one blank line in a row."""
    if " \n" in text:  # `replace` goes first, because `sub` keeps an object for each match.
        text = _LINE_END.sub("\n", text.replace(" \n", "\n"))
    return (_GAP.sub("\n\n", text) if "\n\n\n" in text else text).strip()


def lines_of(text: str) -> list[str]:
    """Splits into lines. A huge text's middle stays one item that starts with a line break."""
    lines = text.split("\n", _MOST_LINES)
    if "\n" in lines[-1]:
        lines += lines.pop().rsplit("\n", _MOST_LINES)
        if "\n" in lines[_MOST_LINES]:
            lines[_MOST_LINES] = "\n" + lines[_MOST_LINES]
    return lines


def paragraphs(lines: list[str]) -> str:
    return tidy("\n".join(lines))
