import doctest
import subprocess
import sys
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from grader.stats import lm

LOADED = """
import sys
from grader.stats import *
sse([1, 2], mean([1, 2])), favstats("~ x", {"x": [1, 2]}), tally([1]), do(2, lambda: shuffle([1, 2]))
print(*sys.modules)
"""


def test_simple_functions_load_nothing_heavy():
    loaded = subprocess.run([sys.executable, "-c", LOADED], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas" in loaded
    assert not {"formulaic", "scipy", "statsmodels", "matplotlib"} & set(loaded)


def test_memory_grows_in_step_with_the_rows():
    def peak_per_row(rows):
        random = np.random.default_rng(0)
        data = pd.DataFrame({"y": random.random(rows), "x": random.random(rows), "g": random.integers(3, size=rows)})
        tracemalloc.start()
        try:
            assert lm("y ~ x + factor(g)", data).nobs == rows
            return tracemalloc.get_traced_memory()[1] / rows
        finally:
            tracemalloc.stop()

    peak_per_row(100)
    assert peak_per_row(1_000_000) < 1.1 * peak_per_row(100_000) < 400


def test_the_manuals_examples(penguins):
    plt.switch_backend("agg")
    manual = (Path(__file__).parents[2] / "docs/statistics.md").read_text(encoding="utf-8").replace("```", "\n")
    examples = doctest.DocTestParser().get_doctest(manual, {"penguins": penguins}, "statistics.md", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    plt.close("all")
    assert outcome.attempted and not outcome.failed
