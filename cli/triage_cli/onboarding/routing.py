"""Teams, and each category's team and priority, from what the team did with past tickets."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

from triage_cli.onboarding.examples import CATCH_ALLS
from triage_cli.onboarding.handling import SPAM, Handled
from triage_cli.onboarding.references import reference_settings
from triage_shared.profile.examples import label_key

Value = TypeVar("Value", bound=Hashable)

_FEWEST = 3  # It takes this many tickets to show a pattern.
# If a larger share is urgent, the label does not mean that someone must be paged.
_MOST_URGENT = 0.2


def _usual(values: Iterable[Value | None]) -> Value | None:
    """Returns the commonest value, ignoring empty ones."""
    counts = Counter(value for value in values if value)
    value, count = counts.most_common(1)[0] if counts else (None, 0)
    return value if count >= 2 and count * 2 > counts.total() else None


def teaches_urgency(examples: Sequence[Handled]) -> bool:
    urgent = sum(one.priority == "urgent" for one in examples)
    return _FEWEST <= urgent <= _MOST_URGENT * sum(bool(one.priority) for one in examples)


def _teams(examples: Sequence[Handled]) -> dict[str, dict[str, Any]]:
    """Lists the teams. The busiest is first and is the default, and one team is on call."""
    spelt = {one.team: one.group for one in reversed(examples)}
    counts = Counter(one.team for one in examples if one.team)
    teams: dict[str, dict[str, Any]] = {
        name: {"description": spelt[name]} for name, _ in counts.most_common()
    } or {"support": {"description": "Everything not assigned elsewhere"}}
    urgent = Counter(one.team for one in examples if one.priority == "urgent" and one.team)
    on_call = urgent.most_common(1)[0][0] if urgent else "on_call"
    teams.setdefault(on_call, {"description": "Urgent tickets"})["on_call"] = True
    return teams


def routing_settings(examples: Sequence[Handled]) -> dict[str, Any]:
    """Returns the settings for `profile.yaml` that follow from how past tickets were routed."""
    teams, urgency = _teams(examples), teaches_urgency(examples)
    by_label: defaultdict[str, list[Handled]] = defaultdict(list)
    for one in sorted(examples, key=lambda one: label_key(one.label)):
        by_label[one.label].append(one)
    # Freshdesk starts every ticket at Low, so the usual priority is the normal one.
    ordinary = _usual(one.priority for one in examples)
    categories: dict[str, dict[str, str]] = {}
    for label, tickets in by_label.items():
        priority = _usual(one.priority for one in tickets)
        if priority == "urgent" and not (urgency and len(tickets) >= _FEWEST):
            priority = "high"
        categories[label] = {
            "priority": priority if priority and priority != ordinary else "normal"
        }
        if (team := _usual(one.team for one in tickets)) and team != next(iter(teams)):
            categories[label]["team"] = team
    catch_alls = [label for key in CATCH_ALLS for label in by_label if label_key(label) == key]
    on_call = next(name for name, team in teams.items() if team.get("on_call"))
    rules: list[dict[str, Any]] = [{"id": "urgent", "check": "urgent", "team": on_call}]
    if spam := [label for label in catch_alls[1:] if label_key(label) in SPAM]:
        detail = "It reads like past tickets that were labelled {{ category }}."
        rules.append(
            {"id": "unwanted", "categories": spam, "reason": "out_of_scope", "detail": detail}
        )
    fields, on_records = reference_settings(examples)
    return {
        "classifier": {"min_confidence": 0.6, "fallback_category": next(iter(catch_alls), None)},
        "teams": teams,
        "categories": categories,
        "fields": fields,
        "rules": rules + on_records,
    }
