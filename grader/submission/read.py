"""From what a student handed in, one file or several, to the one piece of work that is graded."""

import dataclasses
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from grader.evidence.limits import MAX_SOURCE_CHARACTERS
from grader.exercise.analysis import code_lines
from grader.exercise.spec import Exercise
from grader.result import Result
from grader.submission.cells import Submission
from grader.submission.errors import SubmissionError
from grader.submission.files import (
    MB,
    ZIP_FAULTS,
    ZIP_MAGIC,
    File,
    HeldFile,
    base_name,
    is_named_as_work,
    stem,
    suffix,
    zipped_files,
)
from grader.submission.markers import without_otter, without_self_check
from grader.submission.notebook import looks_like_notebook, read_cells
from grader.submission.placement import given_lines, place_cells

if TYPE_CHECKING:
    from grader.report.wording import Wording

MAX_STUDENT_BYTES = 200 * MB
MAX_STUDENT_FILES = 200
MAX_ZIP_ENTRIES = 20_000
MAX_ZIP_DEPTH = 2

_IMPORT = re.compile(r"^[ \t]*(?:import|from|%run) +([\w., /]{1,200}?)(?= +import\b|[^\w., /]|$)", re.MULTILINE)
_TEXT_SUFFIXES = ("", ".txt")
_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet")


class Work(NamedTuple):
    name: str
    submission: Submission
    passed_over: tuple[str, ...] = ()  # Other files that might have been the one.


class Grades(Protocol):
    """What is needed of a Grader, which is built on this package."""

    @property
    def exercise(self) -> Exercise: ...
    @property
    def wording(self) -> "Wording": ...
    def grade(self, work: Submission, *, student: str | None = None, hidden: bool = True) -> Result: ...
    def ungraded(self, fault: str, *, diagnosis: str = ...) -> Result: ...


def read_submission(content: bytes, name: str, exercise: Exercise) -> Submission:
    """Read a script, a notebook or a zip that holds one, or raise SubmissionError."""
    return choose_work([HeldFile(name, content)], exercise).submission


def grade_file(grader: Grades, content: bytes, name: str, *, student: str | None = None, hidden: bool = True) -> Result:
    """The result for any file at all."""
    try:
        submission = read_submission(content, name, grader.exercise)
    except SubmissionError as error:
        return result_without_work(grader, error, student=student, hidden=hidden)
    return grader.grade(submission, student=student, hidden=hidden)


def result_without_work(
    grader: Grades, error: SubmissionError, *, student: str | None = None, hidden: bool = True
) -> Result:
    """An empty file has answered nothing. Any other might hold right answers, so it gets no score."""
    reason = error.explain(grader.wording)
    if error.state != "empty":
        return grader.ungraded(reason, diagnosis="unreadable")
    result = grader.grade(Submission.from_script(""), student=student, hidden=hidden)
    return msgspec.structs.replace(result, notes=(reason, *result.notes))


def choose_work(files: Sequence[File], exercise: Exercise, chosen: str | None = None) -> Work:
    """`chosen` is the name of the file to grade, where the instructor has picked one."""
    found: list[Work] = []
    errors: dict[str, SubmissionError] = {}
    for name, content in _Unpacker(errors).unpack(files):
        try:
            found.append(Work(name, _read_file(content, name, exercise)))
        except SubmissionError as error:
            errors[name] = error
        except Exception as error:  # A file that trips our reader must not stop the rest of the class.
            errors[name] = SubmissionError("unreadable", "cannot_open", name=name, reason=repr(error))
    found = _with_their_modules(found, exercise)
    if chosen:
        found = [work for work in found if chosen in (work.name, base_name(work.name))]
        if not found:
            raise errors.get(chosen) or SubmissionError("unreadable", "not_handed_in", name=chosen)
        errors = {}
    # A damaged file may be the real answer, so the helper script or blank copy beside it is not graded in its place.
    damaged = [name for name, error in errors.items() if error.state != "empty" and is_named_as_work(name)]
    if damaged:
        found = [work for work in found if _is_notebook(work) and not is_untouched(work.submission, exercise)]
    elif any(map(is_named_as_work, errors)):
        found = list(filter(_is_code, found))
    if not found:
        if not errors:
            raise SubmissionError("empty", "no_file")
        raise errors[max(errors, key=lambda name: (name in damaged, errors[name].state != "empty"))]
    if len(found) == 1 and not damaged:
        return found[0]
    best = _likeliest(found, exercise)
    rivals = [work.name for work in found if _is_code(work) and work.submission != best.submission]
    return best._replace(passed_over=(*rivals, *damaged))


def _with_their_modules(found: list[Work], exercise: Exercise) -> list[Work]:
    """A script that another file imports is a part of that file's work, and no rival to it."""
    scripts = {
        base_name(work.name): work.submission.cells[0].source
        for work in found
        if suffix(work.name) == ".py" and not _is_notebook(work) and stem(work.name).isidentifier()
    }
    if not scripts or len(found) == 1:
        return found

    def imported_by(source: str) -> set[str]:
        words = re.findall(r"\w+", " ".join(_IMPORT.findall(source)))
        return {f"{word}.py" for word in words} & scripts.keys()

    whole = []
    for work in found:
        names, new = set[str](), imported_by("\n".join(cell.source for cell in work.submission.cells))
        while new := new - names - {base_name(work.name)}:
            names |= new
            new = imported_by("\n".join(scripts[name] for name in new))
        modules = {name: scripts[name] for name in sorted(names)}
        whole.append(work._replace(submission=dataclasses.replace(work.submission, modules=modules)))
    helpers = {*exercise.files, *(name for work in whole for name in work.submission.modules)}
    return [work for work in whole if base_name(work.name) not in helpers] or whole


def is_untouched(submission: Submission, exercise: Exercise) -> bool:
    """Whether the work holds nothing but what was handed out."""
    given = given_lines(exercise)
    return not submission.written and all(
        given.issuperset(code_lines(without_otter(cell.source))) for cell in submission.cells
    )


def _likeliest(found: list[Work], exercise: Exercise) -> Work:
    def is_export(work: Work) -> bool:
        return not _is_notebook(work) and any(_is_notebook(o) and stem(o.name) == stem(work.name) for o in found)

    has_notebook = any(map(_is_notebook, found))
    preferences: tuple[Callable[[Work], bool], ...] = (
        _is_code,
        lambda work: not is_untouched(work.submission, exercise),
        lambda work: not is_export(work),
        lambda work: exercise.id.casefold() in stem(work.name).casefold() and _is_notebook(work) == has_notebook,
        lambda work: any(cell.question for cell in work.submission.cells),
    )
    likely = found
    for prefer in preferences:
        likely = list(filter(prefer, likely)) or likely
    if any(work.submission != likely[0].submission for work in likely):
        raise SubmissionError("ambiguous", "several", names=[work.name for work in likely])
    return likely[0]


def _is_notebook(work: Work) -> bool:
    return all(cell.number for cell in work.submission.cells)


def _is_code(work: Work) -> bool:
    return _is_notebook(work) or is_named_as_work(work.name)


def _read_file(content: bytes, name: str, exercise: Exercise) -> Submission:
    if not content[:1024].strip(b"\xef\xbb\xbf \t\r\n") and not content[1024:].strip():
        raise SubmissionError("empty", "blank", name=name)
    if looks_like_notebook(content) or (".ipynb" in base_name(name).lower() and suffix(name) != ".py"):
        submission = place_cells(read_cells(content, name), exercise)
    elif suffix(name) not in (".py", *_TEXT_SUFFIXES) or content.startswith((b"%PDF", b"{\\rtf")):
        raise SubmissionError("unreadable", "wrong_kind", name=name)
    elif b"\0" in content:
        raise SubmissionError("unreadable", "not_text", name=name)
    else:
        source = content.decode("utf-8-sig", errors="replace")
        submission = Submission.from_script(without_self_check(source))
    size = sum(len(cell.source) for cell in submission.cells) + sum(map(len, submission.written.values()))
    if size > MAX_SOURCE_CHARACTERS:
        raise SubmissionError("unreadable", "too_much_code", name=name, limit=MAX_SOURCE_CHARACTERS)
    if not submission.written and not any(cell.source.strip() for cell in submission.cells):
        raise SubmissionError("empty", "blank", name=name)
    return submission


class _Unpacker:
    """Yields one student's files with their zips opened, on one budget. A file that fails goes into `errors`."""

    def __init__(self, errors: dict[str, SubmissionError]) -> None:
        self._errors = errors
        self._bytes = self._files = 0

    def unpack(self, files: Iterable[File], depth: int = 0) -> Iterator[tuple[str, bytes]]:
        files = list(files)
        # Unlikely files are opened only when no name says where the work is: one of them may be a renamed notebook.
        if any(is_named_as_work(file.name) for file in files):
            files = [file for file in files if is_named_as_work(file.name) or suffix(file.name) in (".json", ".txt")]
        for file in files:
            try:
                if suffix(file.name) in _DATA_SUFFIXES:
                    raise SubmissionError("unreadable", "wrong_kind", name=file.name)
                content = file.read()
                is_zip = suffix(file.name) == ".zip" or (content.startswith(ZIP_MAGIC) and _may_be_zip(file.name))
                inner = _open_zip(content, file.name, depth) if is_zip and content else None
            except SubmissionError as error:
                self._errors[file.name] = error
                content, inner = None, None
            self._spend(len(content or b""))
            if inner is not None:
                yield from self.unpack(inner, depth + 1)
            elif content is not None:
                yield file.name, content

    def _spend(self, size: int) -> None:
        self._bytes += size
        self._files += 1
        if self._bytes > MAX_STUDENT_BYTES or self._files > MAX_STUDENT_FILES:
            raise SubmissionError("unreadable", "too_many_files", files=MAX_STUDENT_FILES, size=MAX_STUDENT_BYTES // MB)


def _may_be_zip(name: str) -> bool:
    """Word's and other programs' documents are zips too."""
    return is_named_as_work(name) or suffix(name) in _TEXT_SUFFIXES


def _open_zip(content: bytes, name: str, depth: int) -> list[File]:
    # Counting the entries' signatures refuses a huge directory before zipfile builds an object for each.
    if depth >= MAX_ZIP_DEPTH or content.count(b"PK\x01\x02") > MAX_ZIP_ENTRIES:
        raise SubmissionError("unreadable", "crowded_zip", name=name, entries=MAX_ZIP_ENTRIES, depth=MAX_ZIP_DEPTH)
    try:
        return list(zipped_files(zipfile.ZipFile(io.BytesIO(content))))
    except ZIP_FAULTS:
        raise SubmissionError("unreadable", "damaged_zip", name=name) from None
