"""What it costs to record a figure, as a ratio to drawing it unwatched. Neither side renders it.

Run `python benchmarks/plots.py`. It exits 1 when a target is missed.
"""

import argparse
import sys
from time import process_time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotnine as p9
import seaborn as sns

from grader.worker.plots import Watcher

MAX_RATIO = 1.5
DRAWINGS = {
    "matplotlib scatter": lambda data: plt.scatter(data.x, data.y),
    "matplotlib histogram": lambda data: plt.hist(data.x),
    "pandas box plot": lambda data: data.boxplot("y", by="group"),
    "seaborn facets": lambda data: sns.displot(data, x="x", col="group"),
    "plotnine scatter": lambda data: (p9.ggplot(data, p9.aes("x", "y", color="group")) + p9.geom_point()).draw(),
}


def ratio(draw, data: pd.DataFrame, rounds: int) -> float:
    bare, watched = [], []
    for _ in range(rounds):
        plots = []
        start = process_time()
        draw(data)
        plt.close("all")
        middle = process_time()
        with Watcher(plots.append, None) as watcher:
            draw(data)
            watcher.flush()
        watched.append(process_time() - middle)
        bare.append(middle - start)
        assert not plots[0].is_empty
    return min(watched) / min(bare)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 50_000])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    plt.switch_backend("agg")
    random, worst = np.random.default_rng(0), 0.0
    for rows in options.rows:
        data = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "y"])
        data["group"] = random.choice(["a", "b", "c"], rows)
        for name, draw in DRAWINGS.items():
            worst = max(worst, cost := ratio(draw, data, options.rounds))
            print(f"{name}, {rows} rows: {cost:.2f}x")
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
