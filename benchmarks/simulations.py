"""How small a shift the test of simulations catches, and how often it rejects a right answer.

Usage: python benchmarks/simulations.py [--trials 400]

Runs are normal numbers, and go through the judge's own rounds and test. A shift is in SDs of one run's result.
"""

import argparse

import numpy as np

from grader.judge.distribution import strongest_contrast
from grader.judge.simulation import ROUNDS, is_rejected, plainly_fits

WEIGHTS = {"light": len(ROUNDS), "middling": len(ROUNDS) - 1, "heavy": len(ROUNDS) - 2}


def judged(rng: np.random.Generator, shift: float, rounds: int) -> tuple[bool, int]:
    """Whether the answer is rejected, and how many times it ran."""
    actual = rng.normal(shift, size=(ROUNDS[-1].answer_runs, 1))
    expected = rng.normal(size=(ROUNDS[-1].solution_runs, 1))
    for round in ROUNDS[:rounds]:
        contrast = strongest_contrast(actual[: round.answer_runs], expected[: round.solution_runs])
        if is_rejected(contrast) or plainly_fits(contrast, 1, round):
            break
    return is_rejected(contrast), round.answer_runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials, rng = parser.parse_args().trials, np.random.default_rng(1)
    for name, rounds in WEIGHTS.items():
        right = [judged(rng, 0, rounds) for _ in range(trials)]
        rejected, runs = np.array(right).T
        print(f"{name}: {rejected.sum()} right answers rejected, after {runs.mean():.0f} runs on average")
        for shift in (1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5):
            print(f"  a shift of {shift}: {np.mean([judged(rng, shift, rounds)[0] for _ in range(trials)]):.0%} caught")


if __name__ == "__main__":
    main()
