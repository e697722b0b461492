"""The names that code written in a notebook takes for granted."""

import builtins
import sys
import types
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

from grader.worker.magics import Shell
from grader.worker.output import OutputRecorder


class _RichText:
    """`Markdown("...")` and its kin."""

    __module__ = "IPython.display"

    def __init__(self, data: object = "", *arguments: object, **options: object) -> None:
        self.data = data


def _no_keyboard(*arguments: object, **options: object) -> NoReturn:
    raise EOFError("input() has no keyboard here")


def _ignore(*arguments: object, **options: object) -> None:
    pass


def _display_module_attribute(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return _RichText if name[0].isupper() else _ignore


class _OnDemand:
    """Supplies `IPython.display` when it is asked for. The real one is slow to import, and shows nothing here."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        is_ours = name in ("IPython", "IPython.display", "IPython.core", "IPython.core.display")
        return ModuleSpec(name, self, is_package=True) if is_ours and _imported_by_student() else None  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        # Matplotlib and pandas look at these two once IPython is imported.
        vars(module).update(version_info=(9, 0, 0), get_ipython=_ignore)
        if module.__name__.endswith("display"):
            vars(module).update(display=vars(builtins)["display"], __getattr__=_display_module_attribute)


def _imported_by_student() -> bool:
    frame: types.FrameType | None = sys._getframe(2)
    while frame and frame.f_code.co_filename.startswith("<frozen"):
        frame = frame.f_back
    return frame is not None and frame.f_globals.get("__name__") == "__main__"


_FINDER: Any = _OnDemand()


def imitate(namespace: dict[str, object], output: OutputRecorder, skipped: list[str]) -> None:
    shell = Shell(namespace, skipped)
    vars(builtins).update(
        print=output.print, display=output.display, input=_no_keyboard, breakpoint=_ignore, get_ipython=lambda: shell
    )
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    elif "IPython" in sys.modules:  # It holds the last run's `display`.
        for name in [name for name in sys.modules if name.partition(".")[0] == "IPython"]:
            del sys.modules[name]
