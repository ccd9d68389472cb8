"""Checks that every name in a profile refers to something."""

import difflib
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel

from triage_shared.profile.documents import Place
from triage_shared.profile.expressions import Expression, Template
from triage_shared.profile.model import (
    BUILT_IN_NAMES,
    BUILT_IN_SIGNALS,
    READER_NAMES,
    Config,
    Replies,
)

Problems = Iterator[tuple[Place, str]]

# These names exist only in the parts of a profile that lie under the given key.
_LOCAL_NAMES = {"record": {"result"}, "wording": {"amount"}, "replies": {"amount", "missing"}}

# Each of these keys refers to the given kind of name. Any other key is its own kind.
_KINDS = {
    "categories": "category",
    "sure_only": "category",
    "fallback_category": "category",
    "needs": "field",
    "one_of": "signal",
}


def _walk(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(inner, (*place, key))
    elif value is not None:
        yield place, value


class References:
    """Checks names. `dropped` entries were already reported, so naming one is not a problem."""

    def __init__(self, config: Config, dropped: Collection[Place]) -> None:
        def section(name: str) -> list[str]:
            broken = [str(place[-1]) for place in dropped if place[0] == name]
            return [*getattr(config, name), *broken]

        self._config = config
        self._known = {
            "team": section("teams"),
            "category": section("categories"),
            "field": section("fields"),
            "signal": [*BUILT_IN_SIGNALS, *section("signals")],
            "lookup": section("lookups"),
            "action": section("actions"),
        }
        self._names = [*BUILT_IN_NAMES, *section("values")]
        for kind in ("field", "signal", "lookup"):
            self._names += self._known[kind]
        self._names += [name for name in READER_NAMES if name not in self._names]

    def in_config(self) -> Problems:
        yield from self._names_in(self._config)
        for name, action in self._config.actions.items():
            for team in action.approvers.keys() - self._known["team"]:
                yield ("actions", name, "approvers"), _unknown("team", team, self._known["team"])
        for name in sorted({name for name in self._names if self._names.count(name) > 1}):
            sections = ("values", "lookups", "fields", "signals")
            place = next(((s, name) for s in sections if name in getattr(self._config, s)), ())
            yield place, "this name is taken, by a field, signal, lookup, value or built-in name"
        uses = {name: value.names for name, value in self._config.values.items()}
        try:
            TopologicalSorter(uses).prepare()
        except CycleError as error:
            yield ("values", error.args[1][0]), f"defined in a circle: {' → '.join(error.args[1])}"

    def replies_of_rules(self, replies: Collection[str]) -> Problems:
        for number, rule in enumerate(self._config.rules):
            if rule.reply and rule.reply not in replies:
                yield ("rules", number, "reply"), _unknown("reply", rule.reply, replies)

    def in_replies(self, replies: Replies, policies: Collection[str]) -> Problems:
        yield from self._names_in(replies)
        for name, lines in replies.replies.items():
            for number, line in enumerate(lines):
                place = ("replies", name, number)
                if sum(part is not None for part in (line.say, line.policy, line.insert)) != 1:
                    yield place, "give exactly one of `say`, `policy` and `insert`"
                if line.policy and line.policy not in policies:
                    yield place, _unknown("policy line", line.policy, policies)

    def _names_in(self, document: BaseModel) -> Problems:
        for place, value in _walk(document, ()):
            if isinstance(value, Expression | Template):
                local = {name for key in place for name in _LOCAL_NAMES.get(str(key), ())}
                for name in sorted(value.names - local - set(self._names)):
                    yield place, _unknown("field, signal, lookup or value", name, self._names)
            elif isinstance(value, str):
                key = place[-2] if isinstance(place[-1], int) else place[-1]
                kind = _KINDS.get(str(key), str(key))
                if kind in self._known and value not in self._known[kind]:
                    yield place, _unknown(kind, value, self._known[kind])


def _unknown(kind: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"no {kind} is named `{name}`" + (f"; did you mean `{close[0]}`?" if close else "")
