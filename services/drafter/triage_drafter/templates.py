"""Writes a reply from the profile's own wording, the records and the policy lines."""

from triage_schemas.reply import Draft, Fact, Sentence
from triage_schemas.ticket import Verdict
from triage_shared.expressions import money
from triage_shared.profile.model import Line
from triage_shared.scope import Scope, With
from triage_shared.sentences import split_sentences


class Reply:
    """A sentence that shows a record's values is a fact, with that record's receipt as source."""

    def __init__(self, scope: Scope, verdict: Verdict) -> None:
        self._scope, self._verdict = scope, verdict
        amount = next((action.amount for action in verdict.actions if action.amount), None)
        self._words = With(
            scope,
            amount=amount and money(amount, scope.config.currency),
            missing=[scope.config.fields[name].label for name in verdict.missing],
        )
        self.paragraphs: list[list[Sentence]] = [[]]
        self.facts: dict[str, Fact] = {}
        for line in scope.profile.replies.replies[verdict.reply]:
            if not line.when or line.when(self._words):
                self._add(line)

    def draft(self, paragraphs: list[list[Sentence]] | None = None) -> Draft:
        """The reply, or other `paragraphs`, between the greeting and the closing."""
        replies = self._scope.profile.replies
        greeting, closing = replies.greeting(self._words), replies.closing(self._words)
        body = [paragraph for paragraph in paragraphs or self.paragraphs if paragraph]
        texts = [" ".join(sentence.text for sentence in paragraph) for paragraph in body]
        return Draft(
            text="\n\n".join([greeting, *texts, closing]),
            sentences=(
                *(Sentence(text=words) for words in split_sentences(greeting)),
                *(sentence for paragraph in body for sentence in paragraph),
                *(Sentence(text=words) for words in split_sentences(closing)),
            ),
            author="language_model" if paragraphs else "template",
        )

    def _add(self, line: Line) -> None:
        if line.say:
            self._say(line.say(self._words), line.say.names)
        elif line.policy:
            self._quote(line.policy)
        elif line.insert == "paragraph":
            self.paragraphs.append([])
        elif line.insert == "answer":
            for name in self._scope.found.answers:
                self._quote(name)
        else:
            for action in self._verdict.actions:
                spec = self._scope.config.actions[action.type]
                names = spec.wording["proposed"].names | spec.target.names
                self._say(action.wording["proposed"], names)

    def _say(self, text: str, names: frozenset[str]) -> None:
        """Each sentence cites the latest of the receipts that `names` rest on."""
        latest = self._scope.receipts_behind(names)[-1:]
        for words in split_sentences(text):
            name = f"F{len(self.facts) + 1}"
            facts = [Fact(id=name, text=words, source=f"tool:{r.tool}#{r.id}") for r in latest]
            self._write(words, facts)

    def _quote(self, name: str) -> None:
        if name not in self.facts:
            fact = self._scope.profile.policies[name].as_fact()
            for words in split_sentences(fact.text):
                self._write(words, [fact])

    def _write(self, words: str, facts: list[Fact]) -> None:
        self.facts |= {fact.id: fact for fact in facts}
        self.paragraphs[-1].append(Sentence(text=words, facts=tuple(fact.id for fact in facts)))
