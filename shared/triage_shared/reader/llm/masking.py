"""Hides what a language model has no need to see."""

import re
import unicodedata

_GAP = r"[\s._\-‐-―]{0,3}"
_NAMED = r"(?:\s*[:=]\s*|\s+(?:is|was)\s*:?\s+)"
_SECRETS = {
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*": "[key]",
    r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b|\b[a-z]{2}\d\d(?: ?[a-z]{4})?"
    r"(?: ?\d){10,26}": "[bank account]",
    # Any long run of digits is masked, because a mistyped card fails its check digit.
    rf"(?<!\d)(?!\d{{4}}-\d\d-\d\d\b)\d(?:{_GAP}\d){{12,}}": "[card number]",
    r"\b\d{3}[- ]\d\d[- ]\d{4}\b|\b[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b": "[national id]",
    r"(?i)\b((?:cvv2?|cvc2?|security code|pin|sort code|routing(?: number)?|account (?:number|no)"
    r"|bank account|acct|ssn|expir\w+(?: date)?|exp|(?:verification|recovery|one-time|2fa) codes?)"
    r"(?: is| was)?\W{0,4})\d(?:[ /-]?\d){2,}": r"\1[hidden]",
    rf"(?i)\b((?:pass(?:word|code|phrase|wd)|pwd?|secret|token|api[ _-]?key|recovery codes?)"
    rf"(?: (?:for|on|to)(?: \S+){{1,4}}?)?{_NAMED})"
    r"(?!(?:not|wrong|incorrect|reset|changed|expired|invalid|being)\b)"
    r"\S+(?:(?<![.,;]) (?!and |but |so )\w+){0,5}": r"\1[hidden]",
    r"(?i)\b(password\s+)(?=\S{0,40}\d)\S{6,}": r"\1[hidden]",
    r"(?<![\w-])(?:(?:[sprq]k|gh[pousr]|xox[abp])[_-][\w-]{12,}|AKIA\w{16}|eyJ[\w.-]{20,}"
    r"|(?=[\w-]{0,31}\d)[\w-]{32,})": "[key]",
}
_CONTACTS = {
    r"(?i)\b(?:https?://|www\.)\S+|(?<![\w.@-])(?:[\w-]+\.)+[a-z]{2,}/\S+": "[link]",
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "[email address]",
    r"(?<![\w$£€.-])(?!\d{4}-\d\d-\d\d\b)\+?\(?\d(?:[ ().-]{0,2}\d){9,}": "[phone number]",
}


def _replace(text: str, patterns: dict[str, str]) -> str:
    for pattern, mask in patterns.items():
        text = re.sub(pattern, mask, text)
    return text


def mask(text: str) -> str:
    """Masks card and bank numbers, secrets, links and contact details in a customer's words."""
    letters = unicodedata.normalize("NFKC", text)
    text = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Cs"))
    return _replace(_replace(text, _SECRETS), _CONTACTS)


def mask_secrets(text: str) -> str:
    """Masks secrets in the business's own words, but keeps contact details for replies."""
    return _replace(text, _SECRETS)
