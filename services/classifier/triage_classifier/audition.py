"""Tries the quick encoder on a profile's examples, since it may have been made for other ones."""

import random
from collections.abc import Sequence

from triage_classifier.clarity import Clarity
from triage_classifier.heads import Heads
from triage_classifier.lessons import Lesson, lesson_of
from triage_classifier.reading import Encoder
from triage_classifier.requests import Asked, Requests
from triage_classifier.signals import Signals
from triage_shared.profile import Profile
from triage_shared.profile.examples import Example

_TRIES = 40  # examples of each category and signal
_MOST_LOST = 0.1  # of those; of an urgent signal's, and of corrections, none may be lost


def _names(lesson: Lesson) -> set[str]:
    return {str(lesson.label), *lesson.tags, *(name for name, raised in lesson.flags if raised)}


def passes(
    profile: Profile, heads: Heads, full: Encoder, quick: Encoder, corrected: Sequence[Example]
) -> bool:
    """An example is lost where the quick reading would stand, and lacks what the full one finds."""
    requests = Requests(profile, heads)
    signals = Signals(profile.config, heads.taught_tags.tolist())
    clarity = Clarity(profile.config, heads, signals)

    def found(asked: Asked) -> set[str]:
        marks = (*asked.requests, *signals.by_model(signals.all, asked.tags))
        return {mark.name for mark in marks}

    def loses(lesson: Lesson, names: set[str]) -> bool:
        asked = requests.of(quick.read(lesson.texts))
        lacking = names - found(asked) if clarity.of_request(asked) else None
        return bool(lacking and lacking & found(requests.of(full.read(lesson.texts))))

    if not requests.marked or any(loses(x, _names(x)) for x in map(lesson_of, corrected)):
        return False
    lessons = [(x, _names(x)) for x in map(lesson_of, profile.examples)]
    random.Random(0).shuffle(lessons)
    for name in (*profile.config.categories, *signals.all):
        tried = [lesson for lesson, names in lessons if name in names][:_TRIES]
        allowed = 0 if name in signals.urgent else _MOST_LOST * len(tried)
        if sum(loses(lesson, {name}) for lesson in tried) > allowed:
            return False
    return True
