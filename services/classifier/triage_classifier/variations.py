"""Texts near a profile's examples, without labels: what a quick encoder practises on."""

import random
from collections.abc import Callable, Sequence

from triage_classifier.lessons import Remixer, lesson_of
from triage_classifier.reading import Text, Tokens
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.profile.examples import read_examples

_CHANGES = (0, 0.04, 0.1, 0.2)  # the share of a text's tokens that is replaced or dropped


class Variations:
    """The full encoder is sure of the examples that it learned. These show it in doubt too."""

    def __init__(
        self, profile: Profile, tokens: Tokens, similar: Callable[[int], Sequence[int]]
    ) -> None:
        self._tokens, self._similar = tokens, similar
        files, problems = sorted(profile.folder.glob("practice/*.csv")), list[str]()
        practice = read_examples(files, profile.config, profile.policies, problems)
        if problems:
            raise UserError("\n".join(problems))
        self._lessons = [lesson_of(example) for example in profile.examples + practice]
        self._remixer = Remixer(profile, self._lessons, seed=2)

    def draw(self) -> list[Text]:
        """One for each example and practice text."""
        texts = [list(map(self._tokens.of, self._remixer.remix(x).texts)) for x in self._lessons]
        return [self._reworded(self._recut(text, random.choice(texts))) for text in texts]

    def _recut(self, text: Text, other: Text) -> Text:
        chance, place = random.random(), random.randrange(len(text))
        if chance < 0.15:  # a part alone
            return text[place:][: random.randint(1, 3)]
        if chance < 0.35:  # a sentence that ends as another's does
            start, end = text[place], random.choice(other)
            joined = start[: random.randint(1, len(start))] + end[random.randrange(len(end)) :]
            return [*text[:place], joined, *text[place + 1 :]]
        if chance < 0.5:  # a few words first, as in a subject
            words = random.choice(text)
            return [words[random.randrange(len(words)) :][: random.randint(1, 5)], *text]
        if chance < 0.6:
            return [*text[:place], random.choice(other), *text[place:]]
        return text

    def _reworded(self, text: Text) -> Text:
        share = random.choice(_CHANGES)
        return [
            [
                random.choice(self._similar(token)) if random.random() < share else token
                for token in sentence
                if random.random() > share / 4
            ]
            or sentence
            for sentence in text
        ]
