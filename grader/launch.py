"""Starts a worker by exec, with a clean environment and a path that holds libraries only."""

import os
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from grader.resources import PACKAGE

_HUGE_PAGES = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.top_pad=0x2000000"
_PASSED_ON = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS", "MALLOC_ARENA_MAX")


class Started(NamedTuple):
    process: "subprocess.Popen[bytes]"
    control: socket.socket  # Closing it ends the process, which removes the scratch folder.
    scratch: Path


def start_root(arrow: bool) -> Started:
    """The first of the warm processes."""
    scratch = Path(tempfile.mkdtemp(prefix="grader-"))
    scratch.chmod(0o711)
    control, theirs = socket.socketpair()
    with theirs:
        process = launch("warm", arrow, str(theirs.fileno()), str(scratch), pass_fds=[theirs.fileno()], cwd="/")
    return Started(process, control, scratch)


def launch(mode: str, arrow: bool, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    boot = str(PACKAGE / "worker" / "boot.py")
    command = [
        sys.executable,
        "-S",
        "-P",
        boot,
        mode,
        "arrow" if arrow else "",
        os.pathsep.join(_library_path()),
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
        "GLIBC_TUNABLES": _HUGE_PAGES,
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "TZ": "UTC",
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(cache / "statgrader" / "matplotlib"),  # Its list of fonts takes seconds to make.
        "POLARS_MAX_THREADS": "2",
        "JOBLIB_MULTIPROCESSING": "0",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }


def _library_path() -> list[str]:
    """All of this becomes readable, so the rest of `sys.path` is left out: a course or a checkout may be there."""
    homes = {str(Path(spec.origin).parents[1]) for spec in map(find_spec, ("numpy", "pandas")) if spec and spec.origin}
    own = (str(Path(os.__file__).parent), str(Path(sys.base_prefix, "DLLs")))
    return [
        path
        for path in sys.path
        if path.startswith(own) or path.endswith(("-packages", "lib-dynload")) or path in homes
    ]
