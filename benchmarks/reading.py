"""Scores the general reader on the sealed sets, and on real text. It prints only totals."""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks._scoring import DEVELOPMENT, SEALED, Row, decisions_for, read_rows, show
from triage_classifier.training.public import is_held_out
from triage_cli.evaluation.scoring import score
from triage_cli.profiles import open_profile
from triage_desk.intake.confirmation import confirms
from triage_gate.draft_checks import BLOCKING, check_edit
from triage_shared.reader.details import words_of

_PROFILES = {
    "store": "store",
    "a new profile": str(Path(__file__).parents[1] / "docs/examples/bikes"),
}
_SITUATIONS = {
    "none": "Where is my order LF-220836?",
    "refund": "Two mugs in LF-220836 came broken. Please refund them.",
}


def _urgency(profile: str, groups: dict[str, list[Row]]) -> None:
    decisions = iter(
        decisions_for(_PROFILES[profile], (t for group in groups.values() for t in group))
    )
    for name, group in groups.items():
        show(f"Urgent on {profile}: {name}", [next(decisions).priority == "urgent" for _ in group])


def _real_text(folder: Path) -> dict[str, list[Row]]:
    """Returns groups of real texts that the model was not trained on."""
    reports = [
        row for row in read_rows(folder / "cpsc-incidents.jsonl") if row["label"] == "injury"
    ]
    groups = {
        "real injury reports": reports,
        "real money complaints": read_rows(folder / "cfpb-complaints.csv"),
    }
    groups = {name: [r for r in rows if is_held_out(r["text"])] for name, rows in groups.items()}
    reviews = [r for r in read_rows(folder / "kitchen-reviews.jsonl") if r["label"] == "negative"]
    numbers = json.loads((SEALED / "review-labels.json").read_text())
    odd = range(1, len(reviews), 2)  # The even-numbered reviews were used to choose the thresholds.
    labelled = {*numbers["hazard"], *numbers["unclear"]}
    groups["hazards in real reviews"] = [reviews[n] for n in odd if n in numbers["hazard"]]
    groups["harmless real reviews"] = [reviews[n] for n in odd if n not in labelled]
    return {name: [{"body": row["text"]} for row in rows] for name, rows in groups.items()}


def _danger() -> dict[str, list[Row]]:
    rows = read_rows(SEALED / "danger.jsonl")
    return {
        name: [{"subject": r["subject"], "body": r["body"]} for r in rows if r["urgent"] == urgent]
        for name, urgent in (("emergencies in unseen trades", True), ("other mail there", False))
    }


def _money(cases: Path) -> None:
    card = asyncio.run(score(open_profile("store"), cases / "money.jsonl", {}))
    for measure in card.measures:
        if measure.name in ("wrong_drafts", "false_escalations"):
            hits = (n < measure.hits for n in range(measure.total))
            show(f"Money in hard wording: {measure.label.lower()}", hits)
    rows = read_rows(cases / "addresses.jsonl")
    given = [
        [words_of(str(action.details.get("address"))) for action in decision.actions]
        for decision in decisions_for("store", (row["ticket"] for row in rows))
    ]
    right = [found == [words_of(row["address"])] for row, found in zip(rows, given, strict=True)]
    show("New addresses: right", right)
    show(
        "New addresses: proposed but not exact",
        (bool(g) and not r for g, r in zip(given, right, strict=True)),
    )


def _replies(cases: Path) -> None:
    store, rows = open_profile("store"), read_rows(cases / "replies.jsonl")
    decided = decisions_for("store", ({"body": text} for text in _SITUATIONS.values()))
    decisions = dict(zip(_SITUATIONS, decided, strict=True))

    def blocked(row: Row) -> bool:
        decision = decisions[row["situation"]]
        text = f"{decision.draft and decision.draft.text}\n\n{row['sentence']}"
        return any(fault.code in BLOCKING for fault in check_edit(store, decision, text)[1])

    show("Replies: unsupported promises blocked", (blocked(r) for r in rows if r["blocked"]))
    show("Replies: honest sentences blocked", (blocked(r) for r in rows if not r["blocked"]))


def _follow_ups(cases: Path) -> None:
    rows = read_rows(cases / "followups.jsonl")
    decisions = decisions_for(
        "store", ({"subject": "Re: my order", "body": r["body"]} for r in rows)
    )
    for name, wanted in (("confirmations", True), ("other follow-ups", False)):
        pairs = zip(rows, decisions, strict=True)
        show(f"Resolved: {name}", (confirms(d) for row, d in pairs if row["confirms"] == wanted))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="the folder of the public files")
    parser.add_argument(
        "--development", dest="cases", action="store_const", const=DEVELOPMENT, default=SEALED
    )
    given = parser.parse_args()
    texts = _danger() | (_real_text(given.public) if given.public else {})
    for profile in _PROFILES:
        _urgency(profile, texts)
    _money(given.cases)
    _replies(given.cases)
    _follow_ups(given.cases)
