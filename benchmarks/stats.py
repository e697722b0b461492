"""Shuffle tests against statsmodels' formula API, and how one fit grows with its rows.

Run `python benchmarks/stats.py`. It exits 1 when a target is missed.
"""

import argparse
import tracemalloc
from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from grader.data.builtin import BUILTIN
from grader.stats import b1, do, lm, shuffle

TARGET_SPEEDUP = 10
MAX_GROWTH = 2  # of the cost of a row, when there are ten times as many


def timed(action: Callable[[], object]) -> tuple[float, object]:
    np.random.seed(0)
    start = perf_counter()
    result = action()
    return perf_counter() - start, result


def shuffles(penguins: pd.DataFrame, predictor: str, times: int, rounds: int) -> bool:
    formula, mass = f"shuffled ~ {predictor}", penguins["body_mass_kg"]

    def shuffled() -> pd.DataFrame:
        penguins["shuffled"] = shuffle(mass)
        return penguins

    loops = [
        partial(do, times, lambda: b1(lm(formula, shuffled()))),
        partial(do, times, lambda: smf.ols(formula, shuffled()).fit().params.iloc[1]),
    ]
    runs = [[timed(loop) for loop in loops] for _ in range(rounds)]
    np.testing.assert_allclose(runs[0][0][1], runs[0][1][1], atol=1e-9)
    ours, theirs = (min(run[side][0] for run in runs) for side in (0, 1))
    print(f"{times} shuffles on {predictor}: {ours:.3f} s, statsmodels {theirs:.3f} s, {theirs / ours:.1f}x as fast")
    return theirs / ours >= TARGET_SPEEDUP


def cost_per_row(rows: int, rounds: int) -> np.ndarray:
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(rows, 3)), columns=["y", "x", "z"])
    fit = partial(lm, "y ~ x + z + group", data.assign(group=random.choice(["a", "b", "c"], rows)))
    seconds = min(timed(fit)[0] for _ in range(rounds))
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"{rows} rows: {seconds:.3f} s, {peak / 1e6:.0f} MB at the peak")
    return np.array([seconds, peak]) / rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shuffles", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    penguins = pd.read_csv(BUILTIN["penguins"])
    met = [shuffles(penguins, name, options.shuffles, options.rounds) for name in ("flipper_length_m", "species")]
    small, large = (cost_per_row(rows, options.rounds) for rows in (options.rows // 10, options.rows))
    time_growth, memory_growth = large / small
    print(f"With 10x the rows, each row costs {time_growth:.2f}x the time and {memory_growth:.2f}x the memory")
    return 0 if all(met) and max(time_growth, memory_growth) <= MAX_GROWTH else 1


if __name__ == "__main__":
    raise SystemExit(main())
