"""A path or an address from the student's own computer leads to the file of that name in the run's folder.

This is a convenience and no part of the confinement: each call still goes to the kernel, which may refuse it.
"""

import builtins
import functools
import io
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd

_open, _chdir = io.open, os.chdir
# The sandbox refuses these everywhere, and `shutil.copy` ends with them. In the run's own folder they do nothing.
_METADATA = {name: getattr(os, name) for name in ("chmod", "utime", "listxattr") if hasattr(os, name)}
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/")  # Libraries look here, and cope with a refusal.


class OwnPaths:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def take_over(self, has_addresses: bool) -> None:
        builtins.open = io.open = self._open
        os.chdir = self._chdir
        for name, function in _METADATA.items():
            setattr(os, name, functools.partial(self._unless_own, function))
        pd.io.common.check_parent_directory = lambda path: None  # type: ignore[attr-defined]
        if has_addresses:
            import urllib.request

            urllib.request.urlopen = self._urlopen

    def find(self, path: str) -> Path | None:
        name = _base_name(path)
        found = (Path(folder, name) for folder, _, names in os.walk(self._folder) if name in names)
        return min(found, key=lambda each: (not path.endswith(f"{each.parent.name}/{name}"), each.parts), default=None)

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in sorted(Path(self._folder).iterdir()) if path.is_file()}

    def _open(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        try:
            return _open(file, mode, *arguments, **options)
        except (FileNotFoundError, PermissionError) as error:
            path = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else ""
            if (stand_in := self._stand_in(path, mode, isinstance(error, PermissionError))) is None:
                raise
        return _open(stand_in, mode, *arguments, **options)

    def _stand_in(self, path: str, mode: str, is_refused: bool) -> Path | None:
        if path == "/proc/self/maps":  # scikit-learn looks there for pools of threads to limit. None needs it.
            return Path(os.devnull)
        if not path or path.startswith(_SYSTEM_FOLDERS) or "site-packages" in path:
            return None
        if "r" in mode:
            return self.find(path)
        return None if is_refused and Path(path).parent != Path("/tmp") else Path(self._folder, _base_name(path))

    def _holds(self, path: Any) -> bool:
        return not isinstance(path, int) and Path(os.fsdecode(path)).resolve().is_relative_to(self._folder)

    def _chdir(self, path: Any) -> None:
        """A folder that is not here stands for the one that holds the data."""
        _chdir(path if self._holds(path) and Path(path).is_dir() else self._folder)

    def _unless_own(self, function: Any, path: Any, *arguments: object, **options: object) -> object:
        if not self._holds(path):
            return function(path, *arguments, **options)
        Path(os.fsdecode(path)).stat()  # `Path.touch` makes a file only after it is told that there is none.
        return []

    def _urlopen(self, url: Any, *arguments: object, **options: object) -> Any:
        import email.message
        import urllib.error
        import urllib.response

        address = str(getattr(url, "full_url", url))
        if (path := self.find(unquote(urlsplit(address).path))) is None:
            raise urllib.error.URLError("there is no network here")
        return urllib.response.addinfourl(_open(path, "rb"), email.message.Message(), address, 200)


def enter(folder: str) -> None:
    _chdir(folder)


def _base_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]
