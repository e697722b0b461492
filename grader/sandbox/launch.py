"""Starts a worker by exec, with a clean environment and a path that holds libraries only."""

import json
import os
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.resources import PACKAGE

_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS", "MALLOC_ARENA_MAX")


def launch(mode: str, arrow: bool, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    boot = str(PACKAGE / "worker" / "boot.py")
    command = [
        sys.executable,
        "-S",
        "-P",
        boot,
        mode,
        "arrow" if arrow else "",
        json.dumps(_library_path()),
        *arguments,
    ]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
    # A session of its own keeps Ctrl-C from reaching it before the grader has tidied up.
    return subprocess.Popen(command, env=worker_environment(), start_new_session=True, **options)


def worker_environment() -> dict[str, str]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(_ONE_THREAD, "1"),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TZ": "UTC",
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(cache / "statgrader" / "matplotlib"),  # Its list of fonts takes seconds to make.
        "JOBLIB_MULTIPROCESSING": "0",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }


def _library_path() -> list[str]:
    """All of this becomes readable, so the rest of `sys.path` is left out: a course or a checkout may be there."""
    standard = tuple(sysconfig.get_path(name, vars={"base": sys.base_prefix}) for name in ("stdlib",))
    homes = {str(Path(spec.origin).parents[1]) for spec in map(find_spec, ("numpy", "pandas")) if spec and spec.origin}
    own = (*standard, str(Path(sys.base_prefix, "DLLs")))
    return [
        path
        for path in sys.path
        if path.startswith(own) or path.endswith(("-packages", "lib-dynload")) or path in homes
    ]
