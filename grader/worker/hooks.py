"""Hooks into libraries that the student may or may not import."""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportWatch:
    """Calls each callback with its module: at once if that is loaded, else as soon as its import ends."""

    def __init__(self, callbacks: Mapping[str, Callable[[Any], None]]) -> None:
        self._waiting = dict(callbacks)

    def start(self) -> None:
        for name in [name for name in self._waiting if name in sys.modules]:
            self._waiting.pop(name)(sys.modules[name])
        if self._waiting:
            sys.meta_path.insert(0, self)

    def stop(self) -> None:
        self._waiting.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, others), None)
        if spec is None or spec.loader is None:
            return spec
        load = spec.loader.exec_module

        def load_and_tell(module: ModuleType) -> None:
            load(module)
            if callback := self._waiting.pop(name, None):
                callback(module)

        spec.loader.exec_module = load_and_tell  # type: ignore[method-assign]
        return spec


class Patches:
    """Wraps attributes of modules and classes, until `undo`."""

    def __init__(self) -> None:
        self._originals: list[tuple[Any, str, Any]] = []

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        """Calls go to `around(original, *args, **kwargs)`. A name that this version of a library lacks is skipped."""
        stored = vars(owner).get(name)
        if stored is None:
            return
        is_classmethod = isinstance(stored, classmethod)
        original = stored.__func__ if is_classmethod else stored

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs)

        self._originals.append((owner, name, stored))
        setattr(owner, name, classmethod(wrapper) if is_classmethod else wrapper)

    def undo(self) -> None:
        while self._originals:
            setattr(*self._originals.pop())
