"""Takes personal details out of a ticket before it is kept as an example or a case."""

import re
from collections.abc import Collection, Iterable

from triage_shared.reader.llm.masking import mask

_NAME = "[name]"
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]*(?:['’.-][^\W\d_]*){0,2}"
_PERSON = rf"{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}"
# These match the places where a letter puts a name. Group 1 is the text before the name.
_NAME_PLACES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^((?i:hi|hello|hey|dear) ){_PERSON}(?=[,!]|$)",
        rf"(\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof)\.? |\b(?i:my name is) ){_PERSON}",
        rf"(\b(?i:regards|thanks|thank you|cheers|sincerely|best|wishes)[,!.]?\s{{1,4}}){_PERSON}$",
    )
]
_LAST_LINE = re.compile(rf"(\n\n|[.?!]\n){_PERSON}(?<!\.)\Z")
_STREET = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|dr|close|court|ct|way|place|pl|terrace|crescent"
    "|boulevard|blvd|gardens|grove|square|row|highway|hwy|parkway"
)
_ADDRESS = re.compile(
    rf"\b\d{{1,5}}[A-Za-z]?,? (?:{_CAPITALISED} ){{1,3}}(?i:{_STREET})\b"
    r"|\b\d{1,5}[a-z]? (?:[a-z]{3,} ){1,2}(?:street|road|avenue|crescent|terrace)\b"
    # This matches a British postcode.
    r"|\b(?i:[A-Z]{1,2}\d[A-Z\d]? \d(?![ap]m|st|nd|rd|th)[A-Z]{2})\b"
    # This matches a Canadian postcode or a US ZIP code.
    r"|\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\b[A-Z]{2} \d{5}(?:-\d{4})?\b"
)
_BIRTH = re.compile(
    r"(?i)\b((?:date of birth|d\.?o\.?b\.?|born)(?: is| on)?\W{1,3})"
    r"(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|\w{1,9} \w{1,9},? \d{4})"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_TOKEN = re.compile(r"(?<![\w$£€.,-])[A-Za-z\d][A-Za-z\d-]{4,}")
# Counts and dates, such as `30-day` and `2026-11-20`, are not references.
_COUNT = re.compile(r"\d+-?[a-z]+(?:-[a-z]+)*|\d{1,4}-\d\d?(?:-\d{1,4})?")


def mask_personal(text: str, names: Iterable[str] = (), common: Collection[str] = ()) -> str:
    """Masks secrets, contact details, addresses and the people whom `names` lists.

    A name that is also a `common` word, such as Will, is masked only beside the rest of that name,
    or where a letter puts a name. An unlisted name is masked only in such a place.
    """
    text = _BIRTH.sub(r"\1[date]", _ADDRESS.sub("[address]", mask(text)))
    for pattern in (*_NAME_PLACES, _LAST_LINE):
        text = pattern.sub(rf"\1{_NAME}", text)
    parts = [_WORD.findall(name[:100]) for name in names]
    hidden = [r"\s".join(words) for words in parts if len(words) > 1]
    hidden += [word for words in parts for word in words if word.lower() not in common]
    present = [name for name in hidden if name.partition("\\")[0].lower() in text.lower()]
    return re.sub(rf"(?i)(?<!\[)\b(?:{'|'.join(present)})\b", _NAME, text) if present else text


def _is_reference(token: str) -> bool:
    digits = sum(map(str.isdigit, token))
    return (digits > 1 or (digits == 1 and token.isupper())) and not _COUNT.fullmatch(token)


def without_references(text: str, keep_shape: bool = False) -> str:
    """Hides order numbers and the like. Their shape, as in `AB-000000`, can tell a category."""

    def hide(token: re.Match[str]) -> str:
        if not _is_reference(token[0]):
            return token[0]
        return re.sub(r"\d", "0", token[0]) if keep_shape else "[reference]"

    return _TOKEN.sub(hide, text)


def example_text(text: str, names: Iterable[str] = (), common: Collection[str] = ()) -> str:
    """Masks a ticket's personal details and references, so that it can be kept as an example."""
    return without_references(mask_personal(text, names, common), keep_shape=True)
