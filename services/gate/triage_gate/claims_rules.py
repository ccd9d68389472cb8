"""Ways to change a fact's meaning that an inference model often misses.

Each rule takes a fact and a sentence in lower case, and says what was changed, or returns None.
"""

import re

from triage_gate.figures import quantities, same

_REFERENCE = re.compile(r"(?<![\w.+@-])(?:[\w.+-]+@)?[\w-]+(?:\.[a-z][\w-]+)+(?:/[\w/?=&%#-]*)?")
_FILLER = (
    "the and you your our are for that this with has have had was were been will not any its "
    "them they their from but can all one who what which there into out"
)
_IF = (
    r"(?:if|unless|once(?! a\b| per\b)|when(?:ever)?|while|until|provided|except"
    r"|as (?:long|soon) as(?! \d))"
)
_CONDITION = re.compile(rf"(?<!\bat )(?<!even )\b{_IF} [^,;]+")
_CONDITIONAL = re.compile(
    rf"\b(?:{_IF}|should|after|before|as|since|because|now that|in case|where|upon|otherwise"
    r"|subject to|assuming|following|for|with)\b"
)
_START = re.compile(r"\b(?:minute|hour|day|week|month|year)s? (?:of|after|from) ([^,;.]+)")
_PARTS = re.compile(r";|, (?:and|but|though|although|so) ")

_HEDGE = re.compile(
    r"\b(?:(?<!you )may(?! \d)(?<!\d may)|might|usually|normally|typically|generally"
    r"|aim (?:to|for)|try to)\b"
)
_SOFT = re.compile(
    r"\b(?:may|might|can(?!'t)|could|(?<=\w )should|possib\w+|perhaps|sometimes|chance|usual\w*"
    r"|normal\w*|typical\w*|general\w*|often|most|tend\w*|rule|aim\w*|target\w*|goal|try|hope"
    r"|expect\w*|about|around|roughly|welcome|allowed|permitted|free to|able|right to|option)\b"
)
_CERTAIN = re.compile(
    r"\b(?:guarantee[sd]?|definitely|certainly|without fail|no matter|regardless|whatever the)\b"
)
_DUTY = re.compile(r"\byou(?:'ll| will)? (?:must|need to|have to|are required to)(?: first)? (\w+)")
_ON_THE_READER = re.compile(
    r"\byou (?!can\b|may\b)\w+|\b(?:must|needs?|requires?|only|please)\b"
    r"|(?:^|[,;:] )(?:give|send|tell|use|call|email|choose|return|pay|report|book|leave|keep)\b"
)
_AT_WHOM = re.compile(r"\bwe(?:'ll| will)? (\w+) (you|them)\b")
_EACH = re.compile(r"\b(?:each|per) (?!an?\b|of\b|and\b|additional\b|extra\b|new\b)([a-z]+)")

_EVENTS = {
    "dispatch": r"d[ie]spatch\w*|ships?|shipped|sen[dt]s?|sending|post(?:ed|ing)",
    "arrival": r"arriv\w+|deliver(?:s|ed)|of delivery|reach\w*|receiv\w+|with you|gets? to|lands?",
    "a visit": r"attends?|visits?|comes? (?:out|round)|with you|inspects?",
    "a review": r"investigates?|looks? (?:into|at)|assess(?:es)?|reviews?|considers?",
    "a reply": r"repl(?:y|ies)|responds?|answers?|hear (?:back|from)|in touch|contacts?"
    r"|acknowledges?|(?:calls?|rings?|phones?|gets?) (?:you )?back",
    "a fix": r"fix(?:e[sd])?|repaired|(?:will|'ll|we) repair|resolve[sd]?|working again|sorted",
    "approval": r"approv\w+|accept(?:s|ed)?|grant(?:s|ed)?|agree(?:s|d|ing)?",
    "the order": r"order(?:ed|ing)|(?:your|the) (?:order|purchase)$|buying|bought",
    "the request": r"request\w*|report\w*|ask\w*|telling|applying",
    "payment": r"paying|paid(?: out)?|refunded",
    "expiry": r"laps\w+|expir\w+|forfeit\w*",
}
_MISTAKEN_FOR = {
    "dispatch": ("arrival",),
    "a visit": ("a fix", "a reply"),
    "a review": ("a fix", "approval"),
    "a reply": ("a visit", "a fix", "approval"),
    "approval": ("payment",),
    "expiry": ("payment",),
}


def stems(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]{3,}|\d+", text)).difference(_FILLER.split())
    return {re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:6] for word in words}


def _events(text: str) -> set[str]:
    return {name for name, words in _EVENTS.items() if re.search(rf"\b(?:{words})\b", text)}


def _main(text: str) -> str:
    """What is said to happen, without when."""
    return _CONDITION.sub("", _START.sub("", text))


def _figures(fact: str, sentence: str) -> str | None:
    given = quantities(fact)
    for stated in quantities(sentence):
        if not (equal := [figure for figure in given if same(figure, stated)]):
            return f"The fact does not give “{stated.words}”."
        if stated.bound not in (None, "about") and all(
            figure.bound not in (None, stated.bound) for figure in equal
        ):
            return f"The fact says {equal[0].bound} {equal[0].words}, not {stated.bound}."
    return None


def _references(fact: str, sentence: str) -> str | None:
    new = set(_REFERENCE.findall(sentence)) - set(_REFERENCE.findall(fact))
    return f"The fact does not give {min(new)}." if new else None


def _certainty(fact: str, sentence: str) -> str | None:
    if (word := _CERTAIN.search(sentence)) and not re.search(r"guarant|warrant|always|even", fact):
        return f"The fact has no “{word[0]}”."
    main = _main(sentence)
    for part in _PARTS.split(fact):
        if (hedge := _HEDGE.search(part)) and not _SOFT.search(main):
            hedged = stems(_main(part[hedge.end() :])) - stems(fact.replace(part, ""))
            if hedged and len(hedged & stems(main)) >= min(2, len(hedged) / 2):
                return f"The fact says “{hedge[0]}”, but the sentence is certain."
    return None


def _conditions(fact: str, sentence: str) -> str | None:
    said = stems(sentence)
    if _CONDITIONAL.search(sentence) or _START.search(sentence):
        return None
    for statement in fact.split(";"):
        leading = _CONDITION.match(statement.strip())
        for part in [statement] if leading else _PARTS.split(statement):
            outcome = stems(_main(part))
            if len(outcome & said) < max(2, len(outcome) * 0.6):
                continue
            starts = [m[1] for m in _START.finditer(part) if "the request" not in _events(m[1])]
            for condition in (*_CONDITION.findall(part), *starts):
                if not (stems(condition) - outcome) & said:
                    return f"It leaves out “{condition.strip(' .')}”."
    return None


def _parties(fact: str, sentence: str) -> str | None:
    if duty := _DUTY.search(sentence):
        others = re.search(rf"\b(?:we|and) {duty[1]} you\b|\bwe (?:will )?{duty[1]}\b", fact)
        if others or not _ON_THE_READER.search(fact):
            return f"The fact does not say that the reader has to {duty[1]}."
    whom = dict(_AT_WHOM.findall(fact))
    for verb, party in _AT_WHOM.findall(sentence):
        if whom.get(verb, party) != party:
            return f"The fact says “{verb} {whom[verb]}”, not “{verb} {party}”."
    given, stated = (stems(" ".join(_EACH.findall(text))) for text in (fact, sentence))
    if given and stated and not given & stems(sentence) and stated <= stems(fact):
        return f"The fact counts by {_EACH.findall(fact)[0]}."
    return None


def _event(fact: str, sentence: str) -> str | None:
    given, stated = _events(_main(fact)), _events(_main(sentence))
    for event in sorted(given - stated):
        if other := (stated - given).intersection(_MISTAKEN_FOR.get(event, ())):
            return f"The fact is about {event}, not {min(other)}."
    starts = [*_START.findall(fact), *_CONDITION.findall(fact)]
    given = {event for start in starts for event in _events(f"of {start}")}
    for start in _START.findall(sentence):
        if given and (stated := _events(f"of {start}")) and not stated & given:
            return f"The fact counts from {min(given)}, not from {min(stated)}."
    return None


RULES = (_figures, _references, _certainty, _conditions, _parties, _event)
