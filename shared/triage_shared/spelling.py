"""How people spell numbers and apostrophes."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: n * 10 for n, word in enumerate(_TENS.split(), 2)}

_APOSTROPHE = re.compile("[’‘ʼ]")


def straight(text: str) -> str:
    """With the one apostrophe that patterns are written for."""
    return text if text.isascii() else _APOSTROPHE.sub("'", text)
