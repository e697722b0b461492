"""What the names in an LMS's bulk download say: whose file it is, when it came, and what the student called it."""

import contextlib
import re
from collections import ChainMap, defaultdict
from collections.abc import Sequence
from datetime import datetime

import msgspec

from grader.submission.errors import SubmissionError
from grader.submission.files import File, base_name, shared_start, stem, suffix

_LONGEST_NAME = 1000
_MOODLE = re.compile(r"(?:^|/)(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?/?(?P<file>.*)")
_BLACKBOARD = re.compile(r"(?:^|/)(?P<who>[^/]+?_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)$")
_BRIGHTSPACE = re.compile(
    r"(?:^|/)(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - (?P<time>[^/]*?\d{4}[^/]*?)(?:/| - )(?P<file>.+)"
)
_CANVAS = re.compile(
    r"(?:^|/)(?:(?P<early>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>[^/A-Z .]*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<upload>\d+)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))$"
)
_CANVAS_REPEAT = re.compile(r"(?:-(?:\d+|[0-9a-f-]{36})| ?\(\d+\))+$")
_RECEIPT = re.compile(r"[^:\n]+: *(?P<name>.*?) *\((?P<id>[^()\n]+)\)\s*$", re.MULTILINE)
_BRIGHTSPACE_CLOCK = re.compile(r"(\d\d?)[:_.]?(\d\d)\s*(?:([AP])\.?M\.?)?$", re.IGNORECASE)
_BRIGHTSPACE_DAYS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%Y-%m-%d")


class Label(msgspec.Struct, frozen=True):
    student: str
    file_name: str  # Empty for a receipt, which shows only that there was an attempt.
    name: str = ""
    late: bool = False
    time: datetime | None = None
    upload: int = 0  # Canvas numbers its files in the order that they came.


def read_labels(files: Sequence[File]) -> list[Label | None]:
    """A label for each file of one download, or None where its name is not an LMS's."""
    readings = [
        {i: Label(m["id"], m["file"], m["name"]) for i, m in _matches(_MOODLE, "_assignsubmission_", files).items()},
        _blackboard_labels(_matches(_BLACKBOARD, "_attempt_", files), files),
        {
            index: Label(found["id"], found["file"], found["name"], time=_brightspace_time(found["time"]))
            for index, found in _matches(_BRIGHTSPACE, " - ", files).items()
        },
        _canvas_labels(_matches(_CANVAS, "_", files), len(files)),
    ]
    # The LMS that explains most names decides, since a student may have named their own file in another's style.
    labels = ChainMap(*sorted(readings, key=len, reverse=True))
    return [labels.get(index) for index in range(len(files))] if labels else [None] * len(files)


def _matches(pattern: re.Pattern[str], sign: str, files: Sequence[File]) -> dict[int, re.Match[str]]:
    likely = ((index, file.name) for index, file in enumerate(files) if sign in file.name)
    return {index: found for index, name in likely if len(name) <= _LONGEST_NAME and (found := pattern.search(name))}


def upload_slot(label: Label) -> tuple[str, str]:
    """Equal for Canvas uploads of one file, to whose name it adds -1, -2 and so on."""
    return _CANVAS_REPEAT.sub("", stem(label.file_name)).casefold(), suffix(label.file_name)


def _canvas_labels(matches: dict[int, re.Match[str]], files: int) -> dict[int, Label]:
    """Names such as lab_3_2025_ana.py fit too, but Canvas never gives two files one number, or a student a folder."""
    uploads, folders = defaultdict(set), defaultdict(set)
    for found in matches.values():
        folders[found.string[: found.start()]].add(found["id"] or found["anonymous"])
        if found["upload"]:
            uploads[found["id"], found["upload"]].add(found.string[: found.start("file")] + found["file"].split("/")[0])
    if any(len(names) > 1 for names in uploads.values()):
        return {}
    if len(matches) < files:
        matches = {i: m for i, m in matches.items() if not m.start() or len(folders[m.string[: m.start()]]) > 1}
    return {
        index: Label(
            found["id"] or found["anonymous"],
            found["file"] or found["entry"],
            found["name"] or "",
            late=bool(found["late"] or found["early"]),
            upload=int((found["upload"] or "0")[:20]),
        )
        for index, found in matches.items()
    }


def _blackboard_labels(matches: dict[int, re.Match[str]], files: Sequence[File]) -> dict[int, Label]:
    """Both halves of <assignment>_<username> may hold underscores. A receipt settles it, else what all names share."""
    receipts = {found["who"]: files[index] for index, found in matches.items() if found["file"] is None}
    people = {who: person for who, receipt in receipts.items() if (person := _person_in(receipt, who))}
    titles = [who.removesuffix(username) for who, (username, _) in people.items()]
    assignment = shared_start(titles or [found["who"] for found in matches.values()], "_")
    labels = {}
    for index, found in matches.items():
        who = found["who"]
        guess = who.removeprefix(assignment) if assignment and who.startswith(assignment) else who.rpartition("_")[2]
        username, name = people.get(who, (guess, ""))
        labels[index] = Label(username, found["file"] or "", name, time=_time(found["time"], "%Y-%m-%d-%H-%M-%S"))
    return labels


def _person_in(receipt: File, who: str) -> tuple[str, str] | None:
    with contextlib.suppress(SubmissionError):
        found = _RECEIPT.match(receipt.read()[:500].decode("utf-8-sig", errors="replace"))
        if found and base_name(who).endswith(f"_{found['id']}"):
            return found["id"], found["name"]
    return None


def _brightspace_time(text: str) -> datetime | None:
    """From the likes of `Oct 10, 2025 122 PM`, whose colon was taken out to make a file name."""
    if not (clock := _BRIGHTSPACE_CLOCK.search(text)):
        return None
    day = " ".join(re.sub(r"[.,]", " ", text[: clock.start()]).replace("Sept ", "Sep ").split())
    hour = int(clock[1]) % 12 + 12 * (clock[3].upper() == "P") if clock[3] else int(clock[1])
    times = (_time(f"{day} {hour}:{clock[2]}", f"{form} %H:%M") for form in _BRIGHTSPACE_DAYS)
    return next(filter(None, times), None)


def _time(text: str, form: str) -> datetime | None:
    try:
        return datetime.strptime(text, form)
    except ValueError:
        return None
