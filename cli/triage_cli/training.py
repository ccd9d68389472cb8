"""Refits a profile with its reviewers' corrections, and reports how well it does."""

import asyncio
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from triage_classifier.model import corrected_examples, corrections_path, open_model
from triage_classifier.validation import Guess, accuracy, confusions, coverage, cross_validate
from triage_cli import bootstrap
from triage_cli.masking import example_text, mask_personal, without_references
from triage_cli.operations.console import print_table
from triage_cli.profiles import CORPUS
from triage_desk import storage
from triage_desk.tickets.model import Correction
from triage_shared.errors import UserError
from triage_shared.profile import Profile
from triage_shared.profile.examples import write_examples
from triage_shared.runtime.settings import Settings


async def read_corrections(settings: Settings) -> list[Correction]:
    async with bootstrap.open_store(settings) as store:
        return await storage.corrections.read_all(store)


def take_corrections(profile: Profile, settings: Settings) -> None:
    """Copies the desk's corrections over the last copy, so erased customers' words leave it."""
    try:
        corrections = asyncio.run(read_corrections(settings))
    except UserError as error:
        print(f"No new corrections were read: {error}", file=sys.stderr)
        return
    urgent = [name for name, s in profile.config.signals.items() if s.priority == "urgent"]
    rows = []
    for correction in corrections:
        if correction.category in profile.config.categories and correction.text.strip():
            raised = correction.priority == "urgent"
            # With several urgent signals, it is not known which one applies.
            known = not raised or len(urgent) == 1
            flags = dict.fromkeys(urgent, str(int(raised)) if known else "")
            text = example_text(correction.text)
            reply = without_references(mask_personal(correction.reply))
            rows.append({"text": text, "label": correction.category, **flags, "reply": reply})
    write_examples(corrections_path(profile, settings), rows)


def _plot(guesses: list[Guess], least: float, path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    points = [point for n in range(100) if (point := coverage(guesses, n / 100))[0]]
    axes.plot(*zip(*points, strict=True))
    axes.plot(*coverage(guesses, least), "o", label=f"min_confidence: {least:g}")
    axes.set(xlabel="Tickets that the classifier is sure of", ylabel="Wrong, of those")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    figure.savefig(path, dpi=120)


def train(profile: Profile, settings: Settings, folds: int, plot: Path) -> None:
    if len(profile.examples) < 2 * folds:
        raise UserError(f"{folds} folds take at least {2 * folds} examples")
    encoder = open_model(profile, settings).encoder
    own = len(profile.examples)
    examples = profile.examples + corrected_examples(profile, settings)
    guesses = cross_validate(profile, encoder, examples, folds, len(examples))
    print(f"Cross-validated accuracy: {accuracy(guesses):.1%} of {len(examples):,}, {folds} folds.")
    if profile.folder.parent == CORPUS:
        print("The reader was trained on these examples, so this is too high.")
    if len(examples) > own:
        before = cross_validate(profile, encoder, examples, folds, own)
        print(f"Before {len(examples) - own:,} corrections: {accuracy(before):.1%}.", end=" ")
        print(f"After: {accuracy(guesses):.1%}.")
        print(f"On the corrected tickets alone: {accuracy(before[own:]):.0%}", end=" ")
        print(f"before, {accuracy(guesses[own:]):.0%} after.")
    if confused := confusions(guesses):
        print()
        print_table(("Labelled", "Taken for", "Times"), [(*pair, n) for pair, n in confused])
    print()
    rows = [(n / 10, *(f"{x:.1%}" for x in coverage(guesses, n / 10))) for n in (0, 5, 6, 7, 8, 9)]
    print_table(("min_confidence", "Coverage", "Error"), rows)
    _plot(guesses, profile.config.classifier.min_confidence, plot)
    print(f"\nThe plot is {plot}. A running classifier takes the new heads when it restarts.")
