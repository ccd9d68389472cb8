"""Bytes to text, and text to plain lines."""

import re

import webencodings

_CONTROL = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ufffc\ud800-\udfff]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")  # pasted from a terminal
_BREAK = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
_LINE_END = re.compile(r"(?<![ \t])[ \t]++\n")
_GAP = re.compile(r"\n{3,}")
# Names that mail libraries write and browsers do not know.
_ALIASES = {
    "cp874": "windows-874",
    "cp932": "shift_jis",
    "cp936": "gbk",
    "cp949": "euc-kr",
    "cp950": "big5",
    "latin-1": "latin1",
}


def decode(data: bytes, label: str = "") -> str:
    """A label means what it means to a browser. No label, or an unknown one, means UTF-8."""
    encoding = webencodings.lookup(_ALIASES.get(label.lower(), label)) if label.isascii() else None
    if encoding is None or encoding.name == "replacement":
        encoding = webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    return text


def clean(text: str) -> str:
    """One kind of line break, and nothing that steers a terminal or reorders a line."""
    # Most text, and quick to see. The two named characters count as printable.
    if text.replace("\n", "").isprintable() and "\u034f" not in text and "\ufffc" not in text:
        return text
    return _CONTROL.sub("", _BREAK.sub("\n", _COLOUR.sub("", text))).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def tidy(text: str) -> str:
    """No spaces at the ends of lines, and at most one blank line in a row."""
    return _GAP.sub("\n\n", _LINE_END.sub("\n", text) if " \n" in text else text).strip()


def paragraphs(lines: list[str]) -> str:
    return tidy("\n".join(lines))
