"""Works out which of an order's items a customer means, and how many of each."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from triage_schemas.findings import Mark
from triage_shared.expressions import decimal
from triage_shared.sentences import split_sentences

Item = Mapping[str, Any]  # with sku, name, quantity and unit_price
Nouns = Mapping[str, re.Pattern[str]]  # what customers call each sku
Clause = tuple[str, str]  # its words and its mood

_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_COUNTS = {word: n for n, word in enumerate(_WORDS, 1)} | {"a": 1, "an": 1, "pair": 2, "dozen": 12}
_N = rf"(?<![\w$.#-])(\d{{1,2}}|{'|'.join(_WORDS)}|pair|dozen)"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_CLAUSE = _words(
    r";|\(|\)|:(?<!keeping:)(?<!keep:)|, "
    r"| (?:[-–—] |(?=(?:but|though|although|however|while|whereas|except|so|not the) )"
    r"|(?=and (?:i|we|i'm|i'd|i'll|we'll|we're|keep|keeping|return|returning|send|sending)\b))"
)
_KEEPS = _words(
    r"(?<!n't )(?<!not )(?<!n't want to )\b(keep|keeping|keepers?|kept|(hang|hold)(ing)? on)\b"
    r"(?! (it|them|on|\w+ing)\b)|\b(stays?|staying)\b(?! (on|down|hot|up|shut))|^(not|except) the "
    r"|\b(not|n't) (be )?(returning|sending)|^except\b|\b(apart from|other than)\b"
)
_PRAISE = _words(
    r"\b(fine|perfect\w*|lovely|love[ds]?|great|ok|okay|good|happy|intact|beautiful|gorgeous|nice"
    r"|wonderful|survived|adores?|unharmed|undamaged|in one piece|no (problem|issue|complaint)s?"
    r"|nothing wrong|works?|brilliant|excellent|fantastic|delighted|pleased|correct|right)\b"
)
_NEGATION = _words(r"\b(not|never|stopped|hardly|cannot|no longer|doesnt|dont|wont)\b|n['’]t\b")
_GOES_BACK = _words(r"\b(return\w*|refund\w*|back|exchang\w+|swap|replac\w+|money)\b")
_NAME_ALONE = _words(r"(?:(?:and |& )?(?:the |an? |\d+ )?\w+ ?)(?:and (?:the )?\w+)?\.?")
_EVERYTHING = _words(
    r"\b(whole|entire|complete) (order|lot|thing)|\bthe lot\b|\ball of it\b|\bboth (items|things)"
    r"|\b(return\w*|send\w*|refund\w*)( back| for)? (everything|it all)\b(?! else)"
)
_THE_REST = _words(r"\b(the rest|everything else|the others?|other (item|one|thing)s?)\b")
_SOME = _words(r"\b(some of|several|a few|a couple of (the|them)|half|most of)\b")
_COUNTED = _words(
    rf"{_N} (?:out )?of (?:the|them|these|those|my|our|\d|{'|'.join(_WORDS)})"
    rf"|\b(?:just|only|return\w*|send\w*(?: back)?|keep\w*|refund|other|for) (?:the )?{_N}"
    r"(?= ?$|[.!?]| (?:back|please|that|which|and|are|is|for|broken|damaged)\b)"
    r"|(?<!\w)[x×] ?(\d{1,2})\b|\b(?:qty|quantity)\W{0,2}(\d{1,2})\b"
    rf"|(?:^|\band ){_N} (?:w[ae]\w+|is|are|ha[sd]|have|arrived|came|broke\w*|crack\w*|chip\w*)\b"
)


def _count(word: str) -> int:
    return _COUNTS.get(word.lower()) or int(word)


def _mood(clause: str) -> str:
    """Whether the goods in a clause are `kept`, only `praised`, or `meant` by the request."""
    if _KEEPS.search(clause):
        return "kept"
    if _PRAISE.search(clause) and not (_NEGATION.search(clause) or _GOES_BACK.search(clause)):
        return "praised"
    return "meant"


def _clauses(sentence: str) -> Iterator[str]:
    return map(str.strip, _CLAUSE.split(sentence))


def _with_moods(sentence: str) -> Iterator[Clause]:
    """A bare name, as in a list, takes the mood of the clause before it."""
    mood = "meant"
    for clause in _clauses(sentence):
        own = _mood(clause)
        if own != "meant" or not _NAME_ALONE.fullmatch(clause) or _GOES_BACK.search(clause):
            mood = own
        yield clause, mood


def _units(ordered: int, sku: str, nouns: Nouns, clauses: list[Clause]) -> int | None:
    """How many of the item are meant, or None where the words leave it open."""
    noun = nouns[sku]
    before_noun = _words(rf"(?:{_N}|\b(an?))(?: ?x)? (?:[a-z&]+ ){{0,3}}?(?:{noun.pattern})")
    counts: dict[bool, set[int]] = {True: set(), False: set()}
    for clause, mood in clauses:
        if not noun.search(clause) and any(other.search(clause) for other in nouns.values()):
            continue
        if mood == "meant" and _SOME.search(clause):
            return None
        for match in list(_COUNTED.finditer(clause)) or list(before_noun.finditer(clause)):
            count = _count(next(group for group in match.groups() if group))
            if 0 < count < ordered:
                counts[mood == "meant"].add(count if mood == "meant" else ordered - count)
    stated = counts[True] or counts[False]
    if len(stated) > 1 or (counts[False] and stated != counts[False]):
        return None
    return stated.pop() if stated else ordered


def _meant(
    nouns: Nouns, clauses: list[Clause], meant: set[str], marks: Sequence[Mark]
) -> tuple[set[str], set[str]]:
    """Of several items, one that the classifier's sentences leave out needs words of its own.

    Gives those that are still meant, and those of them that are in doubt.
    """
    asking = " ".join(mark.sentence for mark in marks if mark.name != "keep")
    keeping = " ".join(mark.sentence for mark in marks if mark.name == "keep")
    asking += " ".join(clause for clause, _ in clauses if _GOES_BACK.search(clause))
    doubtful = {sku for sku in meant if not nouns[sku].search(asking)}
    if doubtful == meant:
        return meant, set()
    kept = {sku for sku in doubtful if nouns[sku].search(keeping)}
    return meant - kept, doubtful - kept


def _choose(
    text: str, sentences: list[str], nouns: Nouns, ordered: dict[str, int], marks: Sequence[Mark]
) -> tuple[dict[str, int | None], bool]:
    """The units of each item that is meant, and whether it is in doubt which items those are."""
    clauses = [clause for sentence in sentences for clause in _with_moods(sentence)]
    moods = {sku: {mood for c, mood in clauses if noun.search(c)} for sku, noun in nouns.items()}
    several = {sku for sku in nouns if ordered[sku] > 1}
    units = {
        sku: _units(ordered[sku], sku, nouns, clauses) if sku in several else 1 for sku in nouns
    }
    for sku in several:
        if "kept" in moods[sku] and units[sku] != ordered[sku]:
            moods[sku].add("meant")  # keeping some sends the others back
    kept = {sku for sku in nouns if "kept" in moods[sku] and sku not in several}
    kept |= {sku for sku in several if "kept" in moods[sku] and "meant" not in moods[sku]}
    meant = {sku for sku in nouns if "meant" in moods[sku]} - kept
    praised = {sku for sku in nouns if "praised" in moods[sku]} - kept
    if meant - praised:
        meant -= praised - several  # named once in passing, and said to be fine
    meant, doubtful = _meant(nouns, clauses, meant, marks)
    if _EVERYTHING.search(text):
        chosen, doubtful = set(nouns) - kept, set()
    elif meant:
        chosen = meant
    elif praised and not _THE_REST.search(text):
        chosen = praised
    else:
        chosen = set(nouns) - kept - praised
    chosen = chosen or kept & several or (set(nouns) if len(nouns) == 1 else set())
    return {sku: units[sku] for sku in chosen}, bool(doubtful)


def pick_items(
    subject: str,
    text: str,
    items: list[Item],
    returned: Iterable[Item],
    products: Nouns,
    marks: Sequence[Mark] = (),
) -> dict[str, Any]:
    """No item named means all of them; no quantity means every unit that is not yet `returned`.

    `strangers` counts the `products` that the words name when they name nothing on the order.
    """
    nouns = {
        item["sku"]: products.get(item["sku"])
        or _words(rf"\b{re.escape(item['name'].split(',')[0].split()[-1])}(e?s)?\b")
        for item in items
    }
    words = f"{text[:20_000]}\n\n{subject}"
    sentences = split_sentences(words)
    ordered = {item["sku"]: int(item["quantity"]) for item in items}
    units: dict[str, int | None]
    if list(ordered.values()) == [1]:  # nothing to choose between
        units, in_doubt = {**ordered}, False
    else:
        units, in_doubt = _choose(text, sentences, nouns, ordered, marks)
    gone: defaultdict[str, int] = defaultdict(int)
    for line in returned:
        gone[line["sku"]] += int(line["quantity"])
    lines = []
    for item in items:
        if (sku := item["sku"]) in units:
            left = max(ordered[sku] - gone[sku], 0)
            lines.append({**item, "units": min(units[sku] or left, left)})
    lines = [line for line in lines if line["units"]] or lines
    clauses = (clause for sentence in sentences for clause in _clauses(sentence))
    named = any(noun.search(clause) for clause in clauses for noun in nouns.values())
    return {
        "lines": lines,
        "names": [
            f"{line['units']} × {line['name']}" if ordered[line["sku"]] > 1 else line["name"]
            for line in lines
        ],
        "price": sum((decimal(line["unit_price"]) * line["units"] for line in lines), Decimal(0)),
        "whole_order": sum(line["units"] for line in lines) == sum(ordered.values()),
        "unsure": in_doubt or not units or None in units.values(),
        "strangers": 0 if named else sum(bool(noun.search(words)) for noun in products.values()),
    }
