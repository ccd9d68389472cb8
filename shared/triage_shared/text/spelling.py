"""How people spell numbers and apostrophes."""

import re
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: n * 10 for n, word in enumerate(_TENS.split(), 2)}

_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "grand": 1000}
_NUMBER = re.compile(r"(\d[\d.,' ]*?)(?:[.,](\d{1,2}))?( ?k)?", re.IGNORECASE)
_APOSTROPHE = re.compile("[’‘ʼ]")


def _spelled(words: str) -> Decimal | None:
    """Reads a number written in words, such as `two hundred and fifty`."""
    total = part = 0
    for word in re.findall(r"[a-z]+|\d{1,6}", words.lower()):
        number = int(word) if word.isdigit() else NUMBER_WORDS.get(word, 0)
        part = (part or 1) * _SCALES[word] if word in _SCALES else part + number
        if _SCALES.get(word) == 1000:
            total, part = total + part, 0
    return Decimal(total + part) or None


def read_number(words: str) -> Decimal | None:
    """Reads a number from digits with any separators, or from words."""
    if not (number := _NUMBER.fullmatch(words.strip())):
        return _spelled(words)
    whole = re.sub(r"\D", "", number[1])  # 1,234.50 and 1.234,50 are the same amount.
    if len(whole) > 15:
        return None
    return Decimal(f"{whole}.{number[2]}" if number[2] else whole) * (1000 if number[3] else 1)


def straight(text: str) -> str:
    """Replaces curly apostrophes with the straight one that patterns expect."""
    return text if text.isascii() else _APOSTROPHE.sub("'", text)
