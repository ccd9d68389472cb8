"""Whether a sentence says what its fact says."""

from typing import NamedTuple

from triage_gate.figures import figures


class Claim(NamedTuple):
    supported: bool
    why: str


def check_claim(fact: str, sentence: str) -> Claim:
    if unsourced := figures(sentence) - figures(fact):
        return Claim(False, f"The fact does not give {', '.join(sorted(unsourced))}.")
    return Claim(True, "Its figures are the fact's.")
