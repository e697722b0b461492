"""An exercise's front matter."""

import difflib
import keyword
import re
from pathlib import Path
from typing import Annotated

import msgspec
import yaml

from grader.data.builtin import BUILTIN
from grader.errors import ExerciseError
from grader.exercise.blocks import suggest
from grader.exercise.course_files import is_inside
from grader.exercise.spec import Code, Dataset

_MAX_CHARACTERS = 20_000


class TwinSettings(msgspec.Struct, forbid_unknown_fields=True):
    datasets: dict[str, str] = {}
    agree: bool = False


class FrontMatter(msgspec.Struct):
    title: str | int | float | None = None
    datasets: dict[str, str] | None = None
    files: list[str] | str = []
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 10
    memory: Annotated[int, msgspec.Meta(ge=16, le=1 << 20)] = 1024
    twins: bool | TwinSettings = True
    personal: bool = False
    order: float = float("inf")


def read_settings(path: Path, code: Code) -> FrontMatter:
    if len(code.source) > _MAX_CHARACTERS:
        raise ExerciseError(path, code.place(), f"the front matter is longer than {_MAX_CHARACTERS:,} characters")
    try:
        written = yaml.safe_load(code.source) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        cause = getattr(error, "problem", None) or error
        advice = "Put quotes round text that holds a colon."
        raise ExerciseError(path, code.place(line), f"the front matter is not valid YAML: {cause}. {advice}") from None
    if not isinstance(written, dict):
        raise ExerciseError(path, code.place(), "the front matter must be lines of `key: value`")
    for key in map(str, written):
        if key not in FrontMatter.__struct_fields__:
            cause = f"{key!r} is not a setting. {suggest(key, FrontMatter.__struct_fields__)}"
            if "datasets" in written and not written["datasets"]:
                cause = f"{key!r} is not a setting. If it is a dataset, indent its line under `datasets:`"
            raise ExerciseError(path, place_of(code, key), cause)
    try:
        return msgspec.convert(written, FrontMatter)
    except msgspec.ValidationError as error:
        cause, _, where = str(error).partition(" - at ")
        key = "".join(re.findall(r"\$\.(\w+)", where)[:1])
        example = " Write each as `variable: file`." if key == "datasets" else ""
        raise ExerciseError(path, place_of(code, key), f"{key}: {cause}.{example}") from None


def place_of(code: Code, key: str) -> int | str:
    found = re.search(rf"(?<![\w.]){re.escape(key)}['\"]?\s*:", code.source)
    return code.place(code.source.count("\n", 0, found.start()) + 1 if found else 1)


def find_datasets(path: Path, code: Code, names: dict[str, str]) -> dict[str, Dataset]:
    datasets: dict[str, Dataset] = {}
    for variable, name in names.items():
        place, file = place_of(code, variable), path.parent / name.replace("\0", "")
        if not variable.isidentifier() or keyword.iskeyword(variable):
            raise ExerciseError(path, place, f"{variable!r} cannot be the name of a Python variable")
        if name in BUILTIN:
            dataset = Dataset(BUILTIN[name], f"{name}.csv", place)
        elif len(name) < 250 and file.is_file():
            dataset = Dataset(file.resolve(), file.name, place, Path(name).as_posix() if is_inside(name) else None)
        else:
            cause = f"the dataset {name!r} is neither a file at {file} nor built in ({', '.join(BUILTIN)})"
            beside = {each.name.lower(): each.name for each in path.parent.iterdir() if each != path}
            for close in difflib.get_close_matches(file.name.lower()[:250], beside, 1, 0.8):
                cause += f". Did you mean {beside[close]!r}?"
            raise ExerciseError(path, place, cause)
        if any(other.file_name == dataset.file_name and other.path != dataset.path for other in datasets.values()):
            raise ExerciseError(path, place, f"two datasets would both be {dataset.file_name} in the student's folder")
        datasets[variable] = dataset
    return datasets
