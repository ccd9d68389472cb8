"""Writes a reply from the profile's own wording, the records and the policy lines."""

from collections.abc import Callable
from functools import cache, partial
from itertools import chain

from triage_drafter.record_facts import action_fact, line_fact
from triage_schemas.findings import Receipt
from triage_schemas.reply import Draft, Fact, Sentence
from triage_schemas.ticket import Verdict
from triage_shared.profile.expressions import Expression, Wording
from triage_shared.profile.model import LineConfig
from triage_shared.profile.policies import PolicyLine
from triage_shared.profile.scope import ExtendedScope, Scope
from triage_shared.text.sentences import split_sentences


def _sentences(text: str, *facts: str) -> list[Sentence]:
    return [Sentence(text=words, facts=facts) for words in split_sentences(text)]


@cache
def _fixed(wording: Wording) -> tuple[str, list[Sentence]]:
    """Renders wording that uses no value, and so reads the same in every reply."""
    return (text := wording({})), _sentences(text)


@cache
def _quotation(line: PolicyLine) -> tuple[Fact, list[Sentence]]:
    return line.as_fact(), _sentences(line.text, line.id)


class TemplateReply:
    """Renders the reply that a verdict names.

    A sentence that shows a record's values cites them as a fact, whose source is their receipt.
    """

    def __init__(self, scope: Scope, verdict: Verdict) -> None:
        self._scope, self._verdict = scope, verdict
        amount = next((action.amount for action in verdict.actions if action.amount), None)
        self._words = ExtendedScope(
            scope,
            amount=amount and scope.locale.money(amount),
            missing=[scope.config.fields[name].label for name in verdict.missing],
        )
        self.paragraphs: list[list[Sentence]] = [[]]
        self.facts: dict[str, Fact] = {}
        for line in scope.profile.replies.replies[verdict.reply]:
            if not line.when or line.when(self._words):
                self._add(line)

    def draft(self, paragraphs: list[list[Sentence]] | None = None) -> Draft:
        """Puts the reply, or the given `paragraphs`, between the greeting and the closing."""
        replies = self._scope.profile.replies
        greeting, first = self._uncited(replies.greeting)
        closing, last = self._uncited(replies.closing)
        body = [paragraph for paragraph in paragraphs or self.paragraphs if paragraph]
        texts = [" ".join([sentence.text for sentence in paragraph]) for paragraph in body]
        return Draft(
            text="\n\n".join([greeting, *texts, closing]),
            sentences=tuple(chain(first, *body, last)),
            author="language_model" if paragraphs else "template",
        )

    def _uncited(self, wording: Wording) -> tuple[str, list[Sentence]]:
        if not wording.names:
            return _fixed(wording)
        return (text := wording(self._words)), _sentences(text)

    def _add(self, line: LineConfig) -> None:
        if line.say and line.say.names:
            sources: list[Expression | Wording] = [line.say, *filter(None, [line.when])]
            self._say(line.say(self._words), line.say.names, partial(line_fact, sources=sources))
        elif line.say:
            self.paragraphs[-1] += _fixed(line.say)[1]
        elif line.policy:
            self._quote(line.policy)
        elif line.insert == "paragraph":
            self.paragraphs.append([])
        elif line.insert == "answer":
            self._answer()
        else:
            for action in self._verdict.actions:
                spec = self._scope.config.actions[action.type]
                names = spec.wording["proposed"].names | spec.target.names
                self._say(action.wording["proposed"], names, partial(action_fact, action=action))

    def _say(
        self, text: str, names: frozenset[str], state: Callable[[Scope, Receipt], str]
    ) -> None:
        """Adds the text, citing the latest of the receipts that `names` depend on."""
        if not (receipt := self._scope.latest_receipt_behind(names)):
            self.paragraphs[-1] += _sentences(text)
            return
        values = state(self._scope, receipt)
        same = [fact.id for fact in self.facts.values() if fact.text == values]
        name = same[0] if same else f"F{len(self.facts) + 1}"
        self.facts[name] = Fact(id=name, text=values, source=receipt.source)
        self.paragraphs[-1] += _sentences(text, name)

    def _answer(self) -> None:
        """Adds the answering passages, and then a paragraph with each article's link."""
        found, links = self._scope.found, list[Fact]()
        read_more = self._scope.profile.replies.phrases["read_more"]
        excerpts = {excerpt.id: excerpt for excerpt in found.passages}
        for name in found.answers:
            if name in self._scope.profile.policies:
                self._quote(name)
            else:
                words, *address = excerpts[name].as_facts(read_more)
                self._cite(words)
                links += address
        for link in links:
            self.paragraphs.append([])
            self._cite(link)
        if links:
            self.paragraphs.append([])

    def _cite(self, fact: Fact) -> None:
        if fact.id not in self.facts:
            self.facts[fact.id] = fact
            self.paragraphs[-1] += _sentences(fact.text, fact.id)

    def _quote(self, name: str) -> None:
        if name not in self.facts:
            self.facts[name], sentences = _quotation(self._scope.profile.policies[name])
            self.paragraphs[-1] += sentences
