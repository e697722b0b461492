"""Files on disk and in zips, read on demand and within limits. Nothing is ever extracted, so no entry can escape."""

import contextlib
import os.path
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from grader.submission.errors import SubmissionError

MB = 1024 * 1024
MAX_FILE_BYTES = 50 * MB
ZIP_MAGIC = b"PK\x03\x04"
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)

_CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "venv", "thumbs.db", "desktop.ini"}
_WORK_SUFFIX = re.compile(r"(\.(ipynb|py|zip|json|txt))+$", re.IGNORECASE)
_UTF8_NAMES = 0x800


class File(Protocol):
    @property
    def name(self) -> str:
        """The name that the student gave it, with `/` between folders."""

    def read(self) -> bytes:
        """Its content, or a SubmissionError."""


class HeldFile(NamedTuple):
    name: str
    content: bytes

    def read(self) -> bytes:
        return _within_limit(self.content, self.name)


class DiskFile(NamedTuple):
    name: str
    path: str | None  # None for a link inside a student's folder, which could point at the solution.

    def read(self) -> bytes:
        if self.path is None:
            raise SubmissionError("unreadable", "link", name=self.name)
        try:
            with open(self.path, "rb") as file:  # noqa: PTH123  A Path costs more than the read.
                size = file.seek(0, 2)
                file.seek(0)
                return _within_limit(file.read(min(size, MAX_FILE_BYTES + 1)), self.name)
        except OSError as error:
            raise SubmissionError("unreadable", "cannot_open", name=self.name, reason=error.strerror) from None


class ZippedFile(NamedTuple):
    name: str
    archive: zipfile.ZipFile
    entry: zipfile.ZipInfo

    def read(self) -> bytes:
        if self.entry.file_size > MAX_FILE_BYTES:
            raise _too_large(self.name)
        # Only deflate can be told to stop at the size that the entry declares, and it is what every zip tool writes.
        if self.entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SubmissionError("unreadable", "damaged_zip", name=self.name)
        try:
            with self.archive.open(self.entry) as file:
                return file.read(self.entry.file_size + 1)
        except ZIP_FAULTS:
            raise SubmissionError("unreadable", "damaged_zip", name=self.name) from None


def zipped_files(archive: zipfile.ZipFile) -> Iterator[ZippedFile]:
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not entry.flag_bits & _UTF8_NAMES:
            with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode()
        parts = [part for part in name.split("/") if part.strip(".")]
        if parts and not name.endswith("/") and not any(map(is_clutter, parts)):
            yield ZippedFile("/".join(parts), archive, entry)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that editors and operating systems leave behind."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def suffix(name: str) -> str:
    _, dot, ending = base_name(name).rpartition(".")
    return f".{ending.lower()}" if dot else ""


def stem(name: str) -> str:
    """The file's name without its suffix, or without both of `.ipynb.json`."""
    name = base_name(name)
    short = _WORK_SUFFIX.sub("", name)
    return (short if short != name else name.rpartition(".")[0]) or name


def is_named_as_work(name: str) -> bool:
    """Whether the name alone says that this is a script, a notebook or a zip."""
    found = _WORK_SUFFIX.search(name)
    return found is not None and any(kind in found[0].lower() for kind in (".ipynb", ".py", ".zip"))


def shared_start(names: list[str], separator: str) -> str:
    """What all the names start with, up to and including a separator."""
    shared = os.path.commonprefix(names)  # noqa: RUF071  It is cut back to a separator.
    return shared[: shared.rfind(separator) + 1]


def _within_limit(content: bytes, name: str) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(name)
    return content


def _too_large(name: str) -> SubmissionError:
    return SubmissionError("unreadable", "too_large", name=name, limit=MAX_FILE_BYTES // MB)
