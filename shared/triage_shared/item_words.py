"""Reads what a customer's clauses say of goods: which stay, which go back, and how many."""

import re
from collections.abc import Iterator, Mapping

from triage_shared.spelling import NUMBER_WORDS

Nouns = Mapping[str, re.Pattern[str]]  # what customers call each sku
Clause = tuple[str, str]  # its words and its mood

_COUNTS = NUMBER_WORDS | {"a": 1, "an": 1, "pair": 2, "dozen": 12}
_WORDS = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
NUMBER = rf"(?<![\w$.#-])(\d{{1,2}}|{_WORDS}|pair|dozen)"


def words_like(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CLAUSE = words_like(
    r";|\(|\)|:(?<!keeping:)(?<!keep:)|, "
    r"| (?:[-–—] |(?=(?:but|though|although|however|while|whereas|except|so|not the) )"
    r"|(?=and (?:i|we|i'm|i'd|i'll|we'll|we're|keep|keeping|return|returning|send|sending)\b))"
)
_KEEPS = words_like(
    r"(?<!n't )(?<!not )(?<!n't want to )\b(keep|keeping|keepers?|kept|(hang|hold)(ing)? on)\b"
    r"(?! (it|them|on|\w+ing)\b)|\b(stays?|staying)\b(?! (on|down|hot|up|shut))|^(not|except) the "
    r"|(\bnot|n't|\b[dw]ont|\bno need)( (be|to|want|wish|need|asking|going|intend|plan))*"
    r" (return|send|refund)(?!\w* (me|us|an?|another|anything|it|them)\b)"
    r"|^except\b|\b(apart from|other than)\b|\bnot for the\b"
)
_PRAISE = words_like(
    r"\b(fine|perfect\w*|lovely|love[ds]?|great|ok|okay|good|happy|intact|beautiful|gorgeous|nice"
    r"|wonderful|survived|adores?|unharmed|undamaged|in one piece|no (problem|issue|complaint)s?"
    r"|nothing wrong|works?|brilliant|excellent|fantastic|delighted|pleased|correct|right)\b"
)
_NEGATION = words_like(r"\b(not|never|stopped|hardly|cannot|no longer|doesnt|dont|wont)\b|n't\b")
GOES_BACK = words_like(r"\b(return\w*|refund\w*|back|exchang\w+|swap|replac\w+|money)\b")
FAULT = words_like(
    r"\b(broke\w*|crack\w*|chip\w*|smash\w*|shatter\w*|snap\w*|damag\w+|faulty?|defect\w*|leak\w*"
    r"|torn|rip\w*|holes?|stain\w*|dent\w*|scratch\w*|warp\w*|split|fray\w*|pieces|wrong|missing)\b"
)
_BOUGHT = words_like(r"\b(ordered|bought|purchased|contained)\b")
_NAME_ALONE = words_like(r"(?:(?:and |& )?(?:the |an? |\d+ )?\w+ ?)(?:and (?:the )?\w+)?\.?")
EVERYTHING = words_like(
    r"\b(whole|entire|complete) (order|lot|thing)|\bthe lot\b|\ball of it\b|\bboth (items|things)"
    r"|\b(return\w*|send\w*|refund\w*)( back| for)? (everything|it all)\b"
    r"(?! (else|but|bar|except|apart|other))"
)
ALL_BUT = words_like(
    r"(\b(?:return\w*|send\w*|refund\w*|back)(?: for)? )?"
    r"\b(?:all|everything|it all|whole order),? (?:but|bar|except|save|apart from|other than)\b"
)
THE_REST = words_like(r"\b(the rest|everything else|the others?|other (item|one|thing)s?)\b")
_COUNTED = words_like(
    rf"{NUMBER} (?:out )?of (?:the|them|these|those|my|our|\d|{_WORDS})"
    rf"|\b(?:just|only|return\w*|send\w*(?: back)?|keep\w*|refund|other|for) (?:the )?{NUMBER}"
    r"(?= ?$|[.!?]| (?:back|please|that|which|and|are|is|for|broken|damaged)\b)"
    r"|(?<!\w)[x×] ?(\d{1,2})\b|\b(?:qty|quantity)\W{0,2}(\d{1,2})\b"
    rf"|(?:^|\band ){NUMBER} "
    r"(?:w[ae]\w+|is|are|ha[sd]|have|arrived|came|broke\w*|crack\w*|chip\w*)\b"
)


def count_of(word: str) -> int:
    return int(word) if word.isdecimal() else _COUNTS[word.lower()]


def _mood(clause: str) -> str:
    """Whether the goods in a clause are `kept`, only `praised` or `listed`, or `meant`."""
    if _KEEPS.search(clause):
        return "kept"
    if _NEGATION.search(clause) or GOES_BACK.search(clause):
        return "meant"
    if _PRAISE.search(clause):
        return "praised"
    return "listed" if _BOUGHT.search(clause) and not FAULT.search(clause) else "meant"


def with_plain_exceptions(text: str) -> str:
    """`Return all but the lid` is reworded for the clauses. `All but the lid is fine` is left."""
    return ALL_BUT.sub(lambda found: f"{found[1]}the rest, except" if found[1] else found[0], text)


def with_moods(sentences: list[str]) -> list[Clause]:
    """A bare name, as in a list, takes the mood of the clause before it."""
    clauses = []
    for sentence in sentences:
        mood = "meant"
        for clause in map(str.strip, _CLAUSE.split(sentence)):
            own = _mood(clause)
            if own != "meant" or not _NAME_ALONE.fullmatch(clause) or GOES_BACK.search(clause):
                mood = own
            clauses.append((clause, mood))
    return clauses


def about(sku: str, nouns: Nouns, clauses: list[Clause]) -> Iterator[Clause]:
    """The clauses that name this item, or none."""
    for clause, mood in clauses:
        if nouns[sku].search(clause) or not any(other.search(clause) for other in nouns.values()):
            yield clause, mood


def units_meant(ordered: int, sku: str, nouns: Nouns, clauses: list[Clause]) -> int | None:
    """How many of the item are meant, or None where the words leave it open."""
    noun = nouns[sku]
    before_noun = words_like(
        rf"(?:{NUMBER}|\b(an?))(?: ?x)? (?:[a-z&]+ ){{0,3}}?(?:{noun.pattern})"
    )
    counts: dict[bool, set[int]] = {True: set(), False: set()}
    for clause, mood in about(sku, nouns, clauses):
        if mood == "listed":
            continue
        for match in list(_COUNTED.finditer(clause)) or list(before_noun.finditer(clause)):
            count = count_of(next(group for group in match.groups() if group))
            if 0 < count < ordered:
                counts[mood == "meant"].add(count if mood == "meant" else ordered - count)
    stated = counts[True] or counts[False]
    if len(stated) > 1 or (counts[False] and stated != counts[False]):
        return None
    return stated.pop() if stated else ordered
