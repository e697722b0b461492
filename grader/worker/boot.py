"""The worker's entry point, run as a script with a clean environment."""

import contextlib
import gc
import importlib
import os
import site
import sys
import warnings


def main(mode: str, arrow: str, paths: str, *arguments: str) -> None:
    gc.disable()
    warnings.simplefilter("ignore")
    site.setquit()
    sys.argv = ["submission.py"]
    sys.path.insert(0, __file__.rsplit(os.sep, 3)[0])
    importlib.import_module("grader")
    sys.path[:] = paths.split(os.pathsep)  # Without the checkout, in which solutions lie.
    with contextlib.ExitStack() as layout:
        if mode == "warm":
            layout.enter_context(importlib.import_module("grader.worker.memory").arenas_in_one_piece())
        # Arrow makes each fork dearer, so pandas sees it only where the data or the code call for it.
        if not arrow:
            sys.modules["pyarrow"] = None  # type: ignore[assignment]
        importlib.import_module("pandas")
        if not arrow:
            del sys.modules["pyarrow"]
        worker = importlib.import_module(f"grader.worker.{mode}")
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), 2)  # A broken installation has had its say.
    os.close(nowhere)
    worker.main(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
