"""The figures in a text, each in one spelling."""

import re

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_NAMES = "two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: str(n) for n, word in enumerate(_NAMES.split(), 2)}
_WORD = re.compile(rf"\b(?:{'|'.join(_SPELLED)})\b")


def figures(text: str, spelled: bool = True) -> set[str]:
    """`$1,200.00` and `1200` are one figure, as are `five` and `5` where `spelled`."""
    numbers = [number.replace(",", "") for number in _NUMBER.findall(text)]
    found = {number.rstrip("0").rstrip(".") if "." in number else number for number in numbers}
    return found | {_SPELLED[word] for word in _WORD.findall(text.lower())} if spelled else found
