"""Sets a new profile's thresholds, and measures it, on past tickets that it was not taught."""

import asyncio
import json
import random
from dataclasses import dataclass

from triage_classifier.model import encoder_files
from triage_classifier.validation import Guess, cross_validate, least_confidence, signal_threshold
from triage_cli import bootstrap
from triage_cli.display import progress_bar
from triage_cli.inputs.items import ANONYMOUS, to_record
from triage_cli.onboarding.examples import URGENT_SIGNAL
from triage_cli.onboarding.handling import Handled
from triage_cli.onboarding.preparing import prepare
from triage_cli.onboarding.start import Plan, write_profile
from triage_cli.onboarding.trial import Trial, try_tickets
from triage_shared.profile import Profile
from triage_shared.reader.encoder import Encoder, Tokens

FEWEST = 50  # With fewer examples, an estimate is too rough to act on.
_MOST_TAUGHT, _MOST_HELD = 2500, 300  # Larger samples would only take longer.


@dataclass(frozen=True)
class Estimate:
    guesses: list[Guess]  # These come from cross-validation.
    folds: int
    trials: list[Trial]  # These are the held-out tickets, run through the whole pipeline.


def _sample(plan: Plan) -> list[int]:
    """Shuffles the examples, but puts one of each category first."""
    order = random.Random(0).sample(range(len(plan.rows)), len(plan.rows))
    first = {plan.rows[n]["label"]: n for n in reversed(order)}
    return list(dict.fromkeys([*first.values(), *order]))[:_MOST_TAUGHT]


def _calibrate(plan: Plan, profile: Profile, sample: list[int], folds: int) -> list[Guess]:
    files = encoder_files(profile, bootstrap.settings().cache_dir)
    encoder = Encoder(files.graph, Tokens(files.tokenizer))
    examples = [profile.examples[n] for n in sample]
    guesses = cross_validate(profile, encoder, examples, folds, len(examples))
    if len(profile.config.categories) > 1:
        plan.settings["classifier"]["min_confidence"] = least_confidence(guesses)
    if plan.teaches_urgency:
        scored = [
            (guess.signals[URGENT_SIGNAL], example.flags[URGENT_SIGNAL])
            for guess, example in zip(guesses, examples, strict=True)
            if URGENT_SIGNAL in example.flags
        ]
        if (threshold := signal_threshold(scored)) is None:
            for row in plan.rows:  # The text does not predict which tickets were marked urgent.
                del row[URGENT_SIGNAL]
        else:
            plan.settings["signals"][URGENT_SIGNAL]["threshold"] = threshold
    return guesses


def _as_json(one: Handled) -> bytes:
    words = {"subject": one.ticket.subject, "body": one.ticket.body}
    return json.dumps({"from": ANONYMOUS, **words}).encode()


def _hold_out(plan: Plan, profile: Profile, sample: list[int]) -> list[Trial]:
    """Runs held-out tickets through a trial profile that learned only from the other tickets.

    The trial profile is in the profile's own folder, so that both share the cached vectors.
    """
    cut = len(sample) - min(len(sample) // 4, _MOST_HELD)
    held = [plan.examples[n] for n in sample[cut:]]
    settings = plan.settings | {"name": f"a trial of {profile.config.name}"}
    trial = write_profile(profile.folder, settings, [plan.rows[n] for n in sample[:cut]])
    prepare(trial)
    with progress_bar(len(held), what="held-out tickets") as advance:
        pairs = [(one, to_record(_as_json(one))) for one in held]
        return asyncio.run(try_tickets(trial, pairs, advance))


def calibrate_and_estimate(plan: Plan, profile: Profile) -> Estimate | None:
    """Changes the plan's thresholds and the folder, so the profile must be written again."""
    if len(plan.rows) < max(FEWEST, 2 * len(profile.config.categories)):
        return None
    sample = _sample(plan)
    folds = 10 if len(sample) <= 500 else 4
    guesses = _calibrate(plan, profile, sample, folds)
    return Estimate(guesses, folds, _hold_out(plan, profile, sample))
