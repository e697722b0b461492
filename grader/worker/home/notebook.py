"""The names and the modules that code written in a notebook takes for granted."""

import builtins
import inspect
import os
import sys
import threading
import types
from typing import Any, NoReturn

from grader.worker.home.magics import Shell
from grader.worker.home.paths import OwnPaths
from grader.worker.output import OutputRecorder

_COLAB_PARTS = ("drive", "files", "auth", "output", "data_table", "autoviz")


def _no_keyboard(*arguments: object, **options: object) -> NoReturn:
    raise EOFError("input() has no keyboard here")


def _ignore(*arguments: object, **options: object) -> None:
    pass


class Notebook:
    """For one run."""

    def __init__(self, namespace: dict[str, Any], output: OutputRecorder, skipped: list[str]) -> None:
        self._namespace, self._output = namespace, output
        self.shell = Shell(namespace, skipped)
        self._outputs: dict[int, object] = {}
        self._loop: Any = None

    def define_names(self) -> None:
        output = self._output
        vars(builtins).update(print=output.print, display=output.display, input=_no_keyboard, breakpoint=_ignore)
        vars(builtins).update(get_ipython=lambda: self.shell, Out=self._outputs)
        vars(builtins).pop("_", None)

    def imitate(self, folder: str, source: str) -> None:
        """`source` says which libraries are worth preparing."""
        output, paths = self._output, OwnPaths(folder)
        self._namespace["__file__"] = f"{folder}/submission.py"
        paths.take_over(has_addresses="://" in source)
        _import_from(folder)
        if "IPython" in source:
            import IPython.display

            IPython.display.display = output.display
            IPython.display.DisplayObject.reload = _ignore  # A picture from the web is no part of an answer.
            vars(IPython.display).update(clear_output=_ignore, set_matplotlib_formats=_ignore)
        if "google.colab" in source:
            _imitate_colab(paths)
        if "multiprocessing" in source:
            import multiprocessing.context

            # A pool of threads asks for a lock between processes, which needs shared memory.
            multiprocessing.context.BaseContext.Lock = lambda self: threading.Lock()  # type: ignore[assignment,method-assign,return-value]
        if "plotly" in source and "plotly.io" in sys.modules:
            vars(sys.modules["plotly.io"])["show"] = lambda figure, *_, **__: output.display(figure)

    def run(self, code: types.CodeType) -> object:
        """A statement may `await`, as in IPython."""
        value = eval(code, self._namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            self._loop = self._loop or asyncio.new_event_loop()
            value = self._loop.run_until_complete(value)
        return value

    def keep_output(self, cell: int, value: object) -> None:
        vars(builtins)["_"] = self._outputs[cell + 1] = value


def _import_from(folder: str) -> None:
    """Modules in the folder come after the libraries. Those of an earlier run are forgotten: they may hold its data."""
    work = folder.rpartition(os.sep)[0] + os.sep
    earlier = [path for path in sys.path if path.startswith(work)]
    sys.path[:] = [*(path for path in sys.path if path not in earlier), folder]
    if [path for path in earlier if sys.path_importer_cache.pop(path, None)]:
        for name, module in list(sys.modules.items()):
            if name != "__main__" and str(getattr(module, "__dict__", {}).get("__file__")).startswith(work):
                del sys.modules[name]


def _imitate_colab(paths: OwnPaths) -> None:
    def module(name: str) -> types.ModuleType:
        made = sys.modules[name] = types.ModuleType(name)
        setattr(sys.modules[name.rpartition(".")[0]], name.rpartition(".")[2], made)
        return made

    def anything(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return paths.files if name == "upload" else _ignore

    try:
        import google  # Protocol buffers live there too.
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
        google.__path__ = []
    module("google.colab").__path__ = []
    for part in _COLAB_PARTS:
        vars(module(f"google.colab.{part}"))["__getattr__"] = anything
