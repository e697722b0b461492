"""The worker's entry point, run as a script with a clean environment."""

import gc
import importlib
import json
import os
import site
import sys
import warnings
from pathlib import Path


def main(mode: str, arrow: str, paths: str, *arguments: str) -> None:
    gc.disable()
    warnings.simplefilter("ignore")
    site.setquit()
    sys.argv = ["submission.py"]
    sys.path.insert(0, str(Path(__file__).parents[2]))
    import grader  # noqa: F401

    sys.path[:] = json.loads(paths)  # Without the checkout, in which solutions lie.
    # Arrow doubles the cost of a fork, so pandas sees it only for exercises with Parquet files.
    hidden = {} if arrow == "arrow" else {"pyarrow": None}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    import pandas  # noqa: F401

    for name in hidden:
        del sys.modules[name]
    worker = importlib.import_module(f"grader.worker.{mode}")
    with Path(os.devnull).open("wb") as nowhere:  # A broken installation has had its say; students' code gets none.
        os.dup2(nowhere.fileno(), 2)
    worker.main(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
