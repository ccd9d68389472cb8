"""Finds words that a reading of which goods go back leaves unexplained. Money then waits."""

from triage_shared.item_words import (
    EVERYTHING,
    FAULT,
    GOES_BACK,
    NUMBER,
    THE_REST,
    Clause,
    Nouns,
    about,
    count_of,
    words_like,
)

# A count that has to be worked out, that is hedged, or that the writer takes back.
_SUM = words_like(
    rf"\banother\b(?! (one )?(sent|instead))|\b(additional|further) {NUMBER}"
    rf"|{NUMBER} (more|others?|individual|pieces?|pcs|of each|each|or|to \d|and (a )?half)\b"
    r"|\b(couple|few|several)\b(?! (of )?(\w+ )?(photos|pic|wash|days|weeks|times|uses|min|hours))"
    r"|\b(some of|half|most of|maybe|perhaps|at least|at first|originally"
    r"|make (that|it)|i mean|correction|leaves? (me|us)|leaving (me|us)|down to|not one)\b"
)
_NEEDED = words_like(rf"(?<!n't )(?<!not )\b(?:need|use|want|room for)(?: only| just)? {NUMBER}\b")
_A_PART = words_like(
    r"\b(first(?! (wash|use|time|day))|second|third|fourth|fifth|sixth|last one|spares?|extras?"
    r"|surplus|a single|duplicate|the others?|remaining|"
    r"\w+ed ones?|(broken|bad|good|torn) ones?|keep\w*|kept)\b"
)
_COUNT = words_like(
    rf"(?<!in )(?<!no )(?<!,){NUMBER}\b(?![.,:/%-]\d|[%$]|-?\s?(?:days?|weeks?|months?|years?"
    r"|hours?|minutes?|times|wash\w*|uses?|stars?|inch\w*|dollars|[ap]m|photos?|pictures?)\b)"
)
_A_THING = words_like(r"\ban? |[x×]\d")
_ALL_OF_THEM = words_like(r"\b(both|all|each|every|neither|none|them|they|these|those)\b")
_THE_ORDER = words_like(
    r"\b(return\w*|send\w*|refund\w*|cancel\w*)( back| for| of| on)?( (my|the|this|our|that))?"
    r" (order|purchase|parcel|package|delivery|items|goods|things|stuff|#?[a-z]{2}[ -]?\d{4})"
    r"|\b(both|everything|all|none|neither|nothing|them|they|these|those)\b"
)
_SOME_ITEM = words_like(
    r"\b(one|an?|the|that|this|other)( \S+){0,2} (item|thing|one|piece|product|article|bit)\b"
    r"|\b(one|two|some|part|half) of\b|\bsomething\b"
)
_SEVERAL_ITEMS = words_like(r"\b(two|2|both|three|3)( of)?( the\w*)? (things|items|products)\b")
_SETS_APART = words_like(r"\b(not|fine|ok|okay|good|great|perfect|intact|love|unlike)\b")
_NOT_MEANT = words_like(
    r"(\b(not|never|thought|considered|tempted|nearly|almost|(was|were) going)|(?<!ca)n't)"
    r"( (be|to|want|wish|think|i|we|am|are|i'm|of|about|going|really|actually|even|bother)){0,5}"
    r" (return(ing)?|send(ing)?( \S+){0,3} back|part with)\b"
    rf"|\bnot (just|only) (the\b|{NUMBER})"
)
_LESS = words_like(
    r"\bpartial (refund|credit)"
    r"|(?<!at )(?<!with )(?<!for )(?<![\w$])(\$?\d+%?|\w+ dollars|\w+ bucks|money) off\b"
    r"|(?<!at )(?<!with )\b(a|some|small) discount\b"
    r"|\brefund (me )?(just|only|half) (the )?(\$|half|part|shipping|postage|price)"
    r"|\b(undecided|(not|n't) (yet )?decided|might (send|return|keep))\b"
)


def count_in_doubt(sku: str, units: int, ordered: int, nouns: Nouns, clauses: list[Clause]) -> bool:
    """Of an item that was ordered more than once, where `units` seem to be meant."""
    own = list(about(sku, nouns, clauses))
    words = ". ".join(clause for clause, _ in own)
    staying = ordered - units
    if _SUM.search(words) or any(count_of(n[1]) != staying for n in _NEEDED.finditer(words)):
        return True
    counted = [(c, mood, [count_of(n[1]) for n in _COUNT.finditer(c)]) for c, mood in own]
    asked_for = any(units in counts and GOES_BACK.search(c) for c, _, counts in counted)
    for _, mood, counts in counted:
        explained = {units if mood == "meant" else staying, staying if asked_for else ordered}
        if any(0 < n < ordered and (n not in explained or mood == "listed") for n in counts):
            return True
        if staying not in (0, units) and counts.count(units) > 1:
            return True  # one is this, and one is that
    if staying:  # some clause must say what becomes of those that it counts
        return not any(
            mood in ("kept", "praised") or any(p.search(c) for p in (GOES_BACK, FAULT, _NEEDED))
            for c, mood in own
            if _COUNT.search(c)
            or (_A_THING.search(c) and nouns[sku].search(c))
            or (mood == "kept" and THE_REST.search(c))
        )
    plural = any(found[0].lower().endswith("s") for found in nouns[sku].finditer(words))
    singular = nouns[sku].search(words) and not (plural or _ALL_OF_THEM.search(words))
    meant = ". ".join(clause for clause, mood in own if mood == "meant")
    return bool(singular or _A_PART.search(meant))


def choice_in_doubt(
    text: str, chosen: set[str], named: bool, nouns: Nouns, clauses: list[Clause]
) -> bool:
    """`named` is whether the writer named the chosen items, and did not only leave them over."""
    if EVERYTHING.search(text):
        return False
    if not named:
        whole = len(chosen) == len(nouns)
        return bool(_SOME_ITEM.search(text)) or (whole and not _THE_ORDER.search(text))
    meant = [clause for clause, mood in clauses if mood == "meant"]
    alike = len({nouns[sku].pattern for sku in chosen}) < len(chosen)  # two colours of one thing
    unnamed = not all(noun.search(text) for noun in nouns.values())
    more = _SEVERAL_ITEMS.search(text) and len(chosen) == 1
    more = more or any(THE_REST.search(clause) and GOES_BACK.search(clause) for clause in meant)
    mixed = any(
        (_SETS_APART if mood == "meant" else GOES_BACK).search(clause)
        for clause, mood in clauses
        if sum(bool(noun.search(clause)) for noun in nouns.values()) > 1
    )
    rest = [nouns[sku] for sku in nouns.keys() - chosen]
    asked = any(noun.search(c) for c in meant if GOES_BACK.search(c) for noun in rest)
    return alike or mixed or asked or bool(unnamed and more)


def request_in_doubt(text: str, clauses: list[Clause]) -> bool:
    """Whether the writer may want less than a return, or only talks of one."""
    meant = (clause for clause, mood in clauses if mood == "meant")
    return bool(_LESS.search(text) or any(map(_NOT_MEANT.search, meant)))
