"""The ways in which one program can be run."""

from typing import NamedTuple

from grader.evidence.requests import TieBreak, TwinKind


class Mode(NamedTuple):
    """How a run differs from the plain one. `Mode(twin="rows", unrounded=True)` is on a twin, without rounding."""

    twin: TwinKind | None = None
    unrounded: bool = False
    seed: int = 0  # Other random numbers.
    shifts_lone_seeds: bool = False  # Even for `sample(5, random_state=1)`.
    perturbation: int = 0  # Inputs moved in their last digits, which shows what is rounding noise.
    tie_break: TieBreak | None = None
    probed: bool = True  # The author's expressions are evaluated after the code.
    probes_often: bool = False  # And after each statement of it.
    counts_work: bool = False


PLAIN = Mode()
UNPROBED = Mode(probed=False)
UNROUNDED = Mode(unrounded=True)
