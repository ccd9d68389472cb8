"""Learns the format of a business's references, such as its order numbers, from past tickets.

No article can say what a customer's own record holds. So in a category where customers usually give
a reference, a ticket that gives one goes to a person.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from triage_cli.onboarding.handling import Handled

_REFERENCE = re.compile(
    r"(?<![\w$£€.,/@+-])(?:([A-Z]{1,5})-((?=[A-Z]{0,11}\d)[A-Z\d]{4,12})|([A-Z]{1,5}|#)(\d{4,12}))"
    r"(?![\w@-])"
)
_FEWEST, _MOST_FORMATS = 5, 3
_DISTINCT = 0.6  # A reference is mostly unique, while model numbers and error codes repeat.
_USUALLY = 0.25
# These reasons explain an escalation better, so they come first.
_EARLIER = ("failed_authentication", "out_of_scope", "multiple_requests")


def _field(prefix: str, bodies: list[str]) -> dict[str, Any]:
    """Builds a reference's field. Its pattern allows lower case and a missing dash."""
    lengths = f"{{{min(map(len, bodies))},{max(map(len, bodies))}}}"
    body = rf"\d{lengths}" if all(map(str.isdigit, bodies)) else rf"(?=[a-z]*\d)[a-z\d]{lengths}"
    start = r"\B#" if prefix == "#" else rf"\b{prefix.rstrip('-')}-?"
    return {
        "label": "your reference",
        "pattern": rf"{start}({body})\b",
        "format": f"{prefix}{{}}",
        "fallback": [],
    }


def reference_settings(examples: Sequence[Handled]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Returns the fields and rules for `profile.yaml`, both empty if no format stands out."""
    bodies: defaultdict[str, list[str]] = defaultdict(list)
    for one in examples:
        for dashed, body, prefix, digits in sorted({*_REFERENCE.findall(one.ticket.text)}):
            bodies[f"{dashed}-" if dashed else prefix].append(body or digits)
    usual = [
        prefix
        for prefix, found in sorted(bodies.items(), key=lambda pair: -len(pair[1]))
        if len({*found}) >= max(_FEWEST, _DISTINCT * len(found), len(examples) / 50)
    ]
    fields = {
        f"reference_{n}" if n > 1 else "reference": _field(prefix, bodies[prefix])
        for n, prefix in enumerate(usual[:_MOST_FORMATS], 1)
    }
    if not fields:
        return {}, []
    any_reference = re.compile("|".join(field["pattern"] for field in fields.values()), re.I)
    sizes = Counter(one.label for one in examples)
    giving = Counter(one.label for one in examples if any_reference.search(one.ticket.text))
    categories = [n for n in sorted(giving) if len(sizes) == 1 or giving[n] >= _USUALLY * sizes[n]]
    values = " + ".join(f"every('{name}')" for name in fields)
    rule = {
        "id": "own_record",
        "categories": categories,
        "when": values,
        "reason": "needs_specialist",
        "detail": f"It is about {{{{ ({values}) | listed }}}}, which no lookup can show yet.",
    }
    return fields, [*({"id": name, "check": name} for name in _EARLIER), rule] if categories else []
