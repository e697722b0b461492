"""The private folder. One serves submission after submission, and is made anew whenever one has changed it."""

import itertools
import os
from pathlib import Path

from grader.worker.run_data import RunData

_LONG_AGO = 946_684_800 * 10**9  # Confined code cannot set a time, so any change that it makes moves this one.


class Folder:
    def __init__(self, path: Path, versions: list[RunData], owner: int | None, is_reusable: bool = True) -> None:
        self._is_reusable = is_reusable
        self._path, self._versions, self._owner = path, versions, owner
        path.mkdir(mode=0o700)
        self._fill()

    def reset(self) -> None:
        try:
            times = (os.stat(path).st_mtime_ns for path in self._paths)  # noqa: PTH116 (a hot path)
            if self._is_reusable and all(time == _LONG_AGO for time in times):
                return
        except OSError:
            pass
        empty_folder(self._path)
        self._fill()

    def _fill(self) -> None:
        self._paths = [*(path for data in self._versions for path in data.write()), str(self._path)]
        for path in self._paths:
            if self._owner is not None:
                os.chown(path, self._owner, self._owner)
            os.utime(path, ns=(_LONG_AGO, _LONG_AGO))


def empty_folder(top: Path) -> None:
    """Unlike `shutil.rmtree`, copes with any depth and with folders made unreadable: it lifts each to the top."""
    names = (f".{os.getpid()}-{number}" for number in itertools.count())
    folders = [top]
    while folders:
        folder = folders.pop()
        for entry in list(folder.iterdir()):
            if entry.is_dir() and not entry.is_symlink():
                entry.chmod(0o700)
                folders.append(entry.rename(next(top / name for name in names if not (top / name).exists())))
            else:
                entry.unlink()
        if folder != top:
            folder.rmdir()
