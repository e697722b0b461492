"""Files, folders and zips, sorted into what each student handed in."""

import os
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.errors import GraderError
from grader.submission.files import (
    ZIP_FAULTS,
    DiskFile,
    File,
    ZippedFile,
    base_name,
    is_clutter,
    is_named_as_work,
    shared_start,
    stem,
    suffix,
    zipped_files,
)
from grader.submission.lms_names import Label, read_labels, upload_slot

MAX_DOWNLOAD_FILES = 500_000
MAX_DOWNLOAD_GB = 50

# What lies about in a folder of submissions without being anybody's.
_NOT_A_SUBMISSION = re.compile(
    r"readme(\.\w+)?|index\.html|requirements\.txt|.*\.(csv|tsv|xlsx?|parquet|md|toml|ya?ml|jsonl|log)"
    r"|statgrader(\.lib|-.*\.whl)|.*\.(selfcheck|for-setup)",  # What a release hands out beside the notebook.
    re.IGNORECASE,
)


class HandIn(msgspec.Struct, frozen=True):
    """One student's latest attempt. `sources` gives, for each of `files`, its place in the download."""

    student: str
    files: tuple[File, ...]
    sources: tuple[str, ...]
    name: str = ""
    late: bool = False
    time: datetime | None = None
    attempts: int = 1
    has_later_attempt: bool = False  # One that held no script or notebook.


class Download(NamedTuple):
    hand_ins: list[HandIn]
    skipped: list[str]


class _Entry(NamedTuple):
    label: Label
    file: DiskFile | ZippedFile  # Under its name in the download.
    origin: str | None = None  # For a student known only by a file's stem: the folder or zip that held the file.


def find_hand_ins(paths: Sequence[Path], exercise_id: str, zips: ExitStack, ignored: Collection[Path] = ()) -> Download:
    """Each student's files, in order of id. They can be read while `zips` stays open."""
    finder = _Finder(zips, {os.path.realpath(path) for path in ignored})
    finder.add_paths(paths)
    # `ana/hw.py` and `ben/hw.py` are two students, however they were named on the command line.
    sharing = Counter(entry.origin for entry in finder.entries)
    lone = Counter(entry.label.student for entry in finder.entries if entry.origin and sharing[entry.origin] == 1)
    students = defaultdict(list)
    for entry in finder.entries:
        student = entry.label.student
        if entry.origin and sharing[entry.origin] == 1 and (lone[student] > 1 or student == exercise_id):
            student = _printable(Path(entry.origin).name).removesuffix(".zip")
        students[student].append(entry)
    hand_ins = [_latest_attempt(student, students[student]) for student in sorted(students, key=natural_order)]
    return Download(hand_ins, finder.skipped)


def natural_order(text: str) -> tuple[str, str]:
    """A sort key under which s2 comes before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold()), text


class _Finder:
    def __init__(self, zips: ExitStack, ignored: set[str]) -> None:
        self._zips, self._ignored = zips, ignored
        self.entries: list[_Entry] = []
        self.skipped: list[str] = []

    def add_paths(self, paths: Sequence[Path]) -> None:
        named: list[DiskFile] = []
        for path in dict.fromkeys(Path(os.path.abspath(path)) for path in paths):  # noqa: PTH100  Links keep their names.
            if not path.exists():
                raise GraderError(f"{path}: no such file or folder")
            if path.is_dir():
                self._add_folder(path)
            elif path.suffix.lower() == ".zip":
                self._add_download(self._open(path), str(path), is_zip=True)
            elif os.path.realpath(path) not in self._ignored:
                named.append(DiskFile(_printable(f"{path.parent.name}/{path.name}"), str(path)))
        for file, label in zip(named, read_labels(named), strict=True):
            origin = None if label else str(Path(file.path or "").parent)
            self.entries.append(_Entry(label or Label(stem(file.name), base_name(file.name)), file, origin))

    def _add_folder(self, folder: Path) -> None:
        files: list[DiskFile | ZippedFile] = []
        for file in self._walk(os.path.realpath(folder), ""):
            inside = self._lms_download_in(file)
            if inside:
                self._add_download(inside, file.path or "", is_zip=True)
            else:
                files.append(file)
        self._add_download(files, str(folder), is_zip=False)

    def _walk(self, folder: str, prefix: str) -> Iterator[DiskFile]:
        with os.scandir(folder) as listing:
            entries = sorted((entry for entry in listing if not is_clutter(entry.name)), key=lambda entry: entry.name)
        if prefix and not entries and prefix.count("/") == 1:
            yield DiskFile(prefix, None)  # A student's folder with nothing in it.
        if {"results.jsonl", "run.json"} <= {entry.name for entry in entries}:
            return  # The output of an earlier run.
        for entry in entries:
            name = prefix + _printable(entry.name)
            if entry.path in self._ignored:
                continue
            if prefix and entry.is_symlink():
                yield DiskFile(name, None)
            elif entry.is_dir():
                yield from self._walk(entry.path, f"{name}/")
            elif entry.is_file() or entry.is_symlink():
                yield DiskFile(name, entry.path)

    def _lms_download_in(self, file: DiskFile) -> list[ZippedFile]:
        """The files of a zip that turns out to be a class's download and not one student's work."""
        if "/" in file.name or suffix(file.name) != ".zip" or not file.path or read_labels([file])[0]:
            return []
        try:
            with zipfile.ZipFile(file.path) as archive:
                students = {label.student for label in read_labels(list(zipped_files(archive))) if label}
        except ZIP_FAULTS:
            return []
        return self._open(Path(file.path)) if len(students) > 1 else []

    def _open(self, path: Path) -> list[ZippedFile]:
        try:
            archive = self._zips.enter_context(zipfile.ZipFile(path))
        except ZIP_FAULTS as error:
            raise GraderError(f"{path} cannot be opened as a zip ({error}). Download it again.") from None
        entries = archive.infolist()
        if len(entries) > MAX_DOWNLOAD_FILES or sum(entry.file_size for entry in entries) > MAX_DOWNLOAD_GB * 2**30:
            raise GraderError(f"{path} expands to more than {MAX_DOWNLOAD_FILES:,} files or {MAX_DOWNLOAD_GB} GB")
        return list(zipped_files(archive))

    def _add_download(self, files: Sequence[DiskFile | ZippedFile], origin: str, *, is_zip: bool) -> None:
        labels = read_labels(files)
        is_from_lms = any(labels)
        wrapper = _wrapper([file.name for file in files], is_zip=is_zip)
        for file, label in zip(files, labels, strict=True):
            folder, slash, rest = file.name.removeprefix(wrapper).partition("/")
            if label:
                self.entries.append(_Entry(label, file))
            elif not is_named_as_work(file.name) and (is_from_lms or (not slash and _is_nobodys(folder))):
                self.skipped.append(file.name)
            elif slash:
                self.entries.append(_Entry(Label(folder, rest), file))
            else:
                self.entries.append(_Entry(Label(stem(folder), folder), file, origin))


def _is_nobodys(name: str) -> bool:
    return _NOT_A_SUBMISSION.fullmatch(name) is not None


def _wrapper(names: list[str], *, is_zip: bool) -> str:
    """The folders that hold the whole class, as zipping or unzipping leaves them. One student's folder is not one."""
    work = [name for name in names if is_named_as_work(name)]
    wrapper = shared_start(work, "/")
    children = {"".join(name.removeprefix(wrapper).partition("/")[:2]) for name in work}
    folders = sum(child.endswith("/") for child in children)
    return wrapper if folders > 1 or len(children) > (1 if is_zip else 2) else ""


def _latest_attempt(student: str, entries: list[_Entry]) -> HandIn:
    times = {entry.label.time for entry in entries}
    attempts, time, has_later_attempt = len(times), None, False
    if None not in times:
        # A later attempt that only adds a comment or a PDF does not withdraw the notebook.
        with_work = [entry for entry in entries if is_named_as_work(entry.label.file_name)]
        time = max(entry.label.time for entry in with_work or entries if entry.label.time)
        has_later_attempt = any(other and other > time for other in times)
        entries = [entry for entry in entries if entry.label.time == time]
    elif any(entry.label.upload for entry in entries):
        uploads = sorted(entries, key=lambda entry: entry.label.upload)
        slots = Counter(slot for slot, _ in {(upload_slot(entry.label), entry.label.upload) for entry in uploads})
        attempts = max(slots.values())
        latest = {upload_slot(entry.label): entry.label.upload for entry in uploads}
        entries = [entry for entry in entries if entry.label.upload == latest[upload_slot(entry.label)]]
    name = next((entry.label.name for entry in entries if entry.label.name), "")
    late = any(entry.label.late for entry in entries)
    entries = [entry for entry in entries if entry.label.file_name]
    files = tuple(entry.file._replace(name=entry.label.file_name) for entry in entries)
    sources = tuple(entry.file.name for entry in entries)
    return HandIn(student, files, sources, name, late, time, attempts, has_later_attempt)


def _printable(name: str) -> str:
    """A name whose bytes are not UTF-8 cannot be written to a result as it is."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
