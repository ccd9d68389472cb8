"""Groups the questions that nothing answers, so that a team knows which article to write."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from triage_desk.storage import queues, tickets
from triage_desk.storage.store import Store
from triage_schemas.decision import Decision
from triage_shared.reader.encoder import Encoder, unit
from triage_shared.text.sentences import split_sentences

MOST = 5_000  # Grouping compares every pair of questions, so their number is limited.
_APART = 0.55  # Two groups stay apart from this cosine distance.
_SENTENCES, _EXAMPLES, _PAGE = 30, 3, 500
_NO_ANSWER = ("No article or policy line answers", "No policy line answers")


@dataclass(frozen=True)
class UnansweredQuestion:
    ticket_id: str
    text: str
    closest: str | None  # This names the file of the closest passage.


@dataclass(frozen=True)
class QuestionGroup:
    count: int
    questions: list[str]  # The most typical question comes first.
    closest_article: str | None
    ticket_ids: list[str]


def unanswered_question(decision: Decision) -> UnansweredQuestion | None:
    """Returns the ticket's question if it was escalated for lack of an answer, or else None."""
    if not any(reason.detail.startswith(_NO_ANSWER) for reason in decision.reasons):
        return None
    sentences = (split_sentences(decision.text) or [decision.subject])[:_SENTENCES]
    if decision.reading:
        statements = decision.reading.statements
        asking = [one.text for one in statements if one.score("question") > 0.5]
    else:
        asking = [sentence for sentence in sentences if sentence.endswith("?")]
    if not asking:
        return None
    text = " ".join(dict.fromkeys([decision.subject[:200], *asking[:2]])).strip()
    closest = decision.passages[0].file if decision.passages else None
    return UnansweredQuestion(decision.ticket_id, text, closest)


async def desk_questions(store: Store, most: int) -> list[UnansweredQuestion]:
    """Returns the unanswered questions in the first messages of the desk's latest tickets."""
    found = []
    for start in range(0, most, _PAGE):
        for ref in await queues.page(store, "all", "", start, min(_PAGE, most - start)):
            first = await tickets.messages(store, ref, 0, 0)
            found += [unanswered_question(filed.decision) for filed in first]
    return [question for question in found if question]


def grouped(questions: Sequence[UnansweredQuestion], encoder: Encoder) -> list[QuestionGroup]:
    """Groups similar questions, and returns the largest group first."""
    vectors = np.array([unit(encoder.read([question.text]).sums[0]) for question in questions])
    labels = np.zeros(len(questions))
    if len(questions) > 1:
        labels = AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=_APART
        ).fit_predict(vectors)
    groups = []
    for label in dict.fromkeys(labels.tolist()):
        places = np.flatnonzero(labels == label)
        typical = np.argsort(-(vectors[places] @ vectors[places].mean(axis=0)), kind="stable")
        members = [questions[n] for n in places[typical]]
        [(closest, _)] = Counter(member.closest for member in members).most_common(1)
        texts = list(dict.fromkeys(member.text for member in members))[:_EXAMPLES]
        groups.append(QuestionGroup(len(members), texts, closest, [m.ticket_id for m in members]))
    return sorted(groups, key=lambda group: -group.count)
