"""Answers from a help centre: how often they are right, and what they cost at 1,000 articles.

`python -m benchmarks.answers` measures the cost. With `ARTICLES.jsonl QUESTIONS.jsonl` it scores
a set: an article has `id`, `text` and maybe `title`; a question has `text` and `gold`, the ids of
the articles that answer it.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from triage_classifier.classify import MessageClassifier
from triage_classifier.model import open_model
from triage_classifier.training.answer_data import written_centre
from triage_cli.bootstrap import locate_models
from triage_cli.profiles import CORPUS
from triage_schemas.message import Message
from triage_shared.profile import load_profile
from triage_shared.runtime.settings import Settings

_PROFILE = "format: 1\nname: Help\nteams: {support: {on_call: true}}\ncategories: {question: {}}\n"


def _classifier(folder: Path, articles: dict[str, str]) -> MessageClassifier:
    (folder / "help").mkdir()
    (folder / "profile.yaml").write_text(_PROFILE)
    (folder / "replies.yaml").write_text("greeting: Hello,\nclosing: Kind regards\n")
    for name, text in articles.items():
        (folder / "help" / f"{name}.md").write_text(text, encoding="utf-8")
    profile = load_profile(folder)
    locate_models(Settings())
    return MessageClassifier(profile, open_model(profile, Settings()))


def _score(folder: Path, articles_path: str, questions_path: str) -> None:
    articles, questions = (
        [json.loads(line) for line in Path(path).read_bytes().splitlines()]
        for path in (articles_path, questions_path)
    )
    texts = {
        a["id"]: f"# {a['title']}\n\n{a['text']}" if "title" in a else a["text"] for a in articles
    }
    classifier, drafted, right = _classifier(folder, texts), 0, 0
    for question in questions:
        found = classifier.classify(Message(sender="ana@example.test", text=question["text"]))
        drafted += bool(found.answers)
        right += any(name.partition(".md#")[0] in question["gold"] for name in found.answers)
    answerable = sum(bool(question["gold"]) for question in questions)
    print(
        f"{len(questions)} questions, {answerable} answerable: {drafted} answered, {right} rightly"
    )


def _cost(folder: Path) -> None:
    """Prints the cost of 1,000 articles, each made of six passages of the training text."""
    centres = list(map(written_centre, sorted((CORPUS / "general" / "answers").glob("*.txt"))))
    chance = random.Random(0)
    articles = {
        f"article-{n}": "\n\n".join(
            f"## {passage.heading}\n\n{' '.join(passage.sentences)} This is for product {n}."
            for passage in chance.sample(chance.choice(centres).passages, 6)
        )
        for n in range(1000)
    }
    started = time.process_time()
    classifier = _classifier(folder, articles)
    print(f"1,000 articles: read and indexed in {time.process_time() - started:.0f} s of CPU")
    costs = []
    for question in chance.sample([q for centre in centres for q in centre.questions], 200):
        text = f"Hello,\n\nI have been with you since the spring. {question.text}\n\nThanks, Ana"
        started = time.process_time()
        classifier.classify(Message(sender="ana@example.test", subject="A question", text=text))
        costs.append(1000 * (time.process_time() - started))
    *_, slow = statistics.quantiles(costs, n=20)
    print(
        f"CPU to classify and answer: median {statistics.median(costs):.0f} ms, p95 {slow:.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _score(Path(scratch), *sys.argv[1:]) if sys.argv[1:] else _cost(Path(scratch))
