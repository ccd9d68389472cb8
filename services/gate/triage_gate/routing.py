"""Decides where a ticket goes: by the profile's first matching rule, within the guardrails."""

from triage_gate.checks import CHECKS
from triage_gate.money import propose
from triage_schemas.base import Reason
from triage_schemas.reply import Caution
from triage_schemas.ticket import Verdict
from triage_shared.profile import Profile
from triage_shared.profile.model import Rule
from triage_shared.scope import Scope

_ASKING = ("missing_evidence", "unreadable_attachment")


def _is_urgent(rule: Rule) -> bool:
    return "urgent" in (rule.check, rule.reason)


class Router:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        own = profile.config.rules
        built_in = {name: Rule(id=name, check=name) for name in CHECKS}
        # Urgency and failure come first wherever a profile puts them, and also if it forgets them.
        self._rules = (
            *filter(_is_urgent, own),
            built_in["urgent"],
            *(rule for rule in own if rule.check == "failure"),
            built_in["failure"],
            *(rule for rule in own if not _is_urgent(rule) and rule.check != "failure"),
            Rule(id="answer", reply="answer"),
        )
        self._unanswered = built_in.pop("unanswered")
        self._before_a_draft = tuple(built_in.values())

    def route(self, scope: Scope) -> Verdict:
        for rule in self._rules:
            if (reasons := self._match(scope, rule)) is None:
                continue
            if not reasons:
                for guard in self._guards(rule):
                    if reasons := self._match(scope, guard):
                        return self._verdict(scope, guard, reasons)
            return self._verdict(scope, rule, reasons or ())
        raise AssertionError("the last rule matches every ticket")

    def _guards(self, rule: Rule) -> tuple[Rule, ...]:
        answers = rule.reply in (None, "answer") and not rule.propose
        return (*self._before_a_draft, self._unanswered) if answers else self._before_a_draft

    def _match(self, scope: Scope, rule: Rule) -> tuple[Reason, ...] | None:
        """None where the rule does not match; otherwise its reasons, which a draft has none of."""
        if rule.categories and scope.found.category not in rule.categories:
            return None
        reasons = tuple(CHECKS[rule.check](scope)) if rule.check else ()
        if (rule.check and not reasons) or (rule.when and not rule.when(scope)):
            return None
        if rule.reason:
            detail = rule.detail(scope) if rule.detail else reasons[0].detail
            return (Reason(code=rule.reason, detail=detail),)
        return reasons

    def _verdict(self, scope: Scope, rule: Rule, reasons: tuple[Reason, ...]) -> Verdict:
        profile, config = self._profile, scope.config
        team = rule.team or config.categories[scope.found.category].team or profile.default_team
        proposed = propose(scope, rule.propose, team)
        reply = rule.reply
        if proposed.reason:
            reasons, team, reply = (proposed.reason, *reasons), proposed.team or team, None
        code = reasons[0].code if reasons else "answer"
        if _is_urgent(rule):
            reasons += tuple(CHECKS["failure"](scope))
            if not config.teams[team].on_call:
                team = profile.on_call_team
                detail = f"Rule {rule.id} names no on-call team, so {team} takes it."
                proposed.warnings.append(Caution(code="on_call_assigned", detail=detail))
        return Verdict(
            rule=rule.id,
            team=team,
            priority="urgent" if _is_urgent(rule) else scope.found.priority,
            reply=reply or (code if code in profile.replies.replies else "holding"),
            reasons=reasons,
            missing=scope.missing() if code in _ASKING or config.always_list_missing else (),
            actions=tuple(proposed.actions),
            warnings=tuple(proposed.warnings),
            next_step=rule.next_step(scope) if rule.next_step else "",
        )
