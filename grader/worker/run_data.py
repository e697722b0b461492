"""The data that a run starts from: tables in the namespace, the same tables as files, and the setup code."""

import ast
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from grader.data.tables import TableFile, altered_frames, read_table
from grader.data.twins import alter
from grader.errors import GraderError
from grader.evidence.record import SETUP
from grader.evidence.requests import DataVersion, Stage
from grader.trees import shape_of
from grader.worker.home import paths
from grader.worker.syntax import filename_of

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_TWIN_SEEDS = {"rows": 1, "values": 2, "labels": 3}


class DatasetError(Exception):
    """Its arguments are the dataset's variable and the cause."""


@dataclass(frozen=True)
class RunData:
    frames: dict[str, pd.DataFrame]
    files: dict[str, bytes]
    folder: str
    setup: tuple[tuple[CodeType, ...], ...]  # The statements of each block.
    setup_shapes: frozenset[int] = frozenset()
    head_start: list[tuple[dict[str, Any], int]] = field(default_factory=list)  # From `_start_setup`, for one run.
    source: str = ""  # Of the setup.
    alters_variables: bool = False  # For the twin of an exercise whose only data are those that its setup makes.

    def enter(self, namespace: dict[str, Any]) -> Iterator[tuple[int, CodeType]]:
        """Gives the run its tables and folder, then each statement of the setup to execute, with its block's number."""
        paths.enter(self.folder)
        variables, done = self.head_start.pop() if self.head_start else (_copies(self.frames), 0)
        namespace.update(variables)
        altered: set[str] = set()
        for number, block in enumerate(self.setup):
            for code in block[done if number == 0 else 0 :]:
                before = set(namespace)
                yield number, code
                if self.alters_variables:
                    is_derived = not altered.isdisjoint(code.co_names)
                    for name in sorted(namespace.keys() - before):
                        if is_derived or _alter_variable(namespace, name):
                            altered.add(name)

    def write(self) -> list[str]:
        """Returns the paths that it made."""
        folders = sorted({Path(self.folder, each) for name in self.files for each in Path(name).parents})
        folders = folders or [Path(self.folder)]
        for folder in folders:
            folder.mkdir(exist_ok=True)
        for name, content in self.files.items():
            Path(self.folder, name).write_bytes(content)
        return [*(str(Path(self.folder, name)) for name in self.files), *map(str, folders)]


class DataVersions:
    """An exercise's variants of its data. Those in `stage.ready` are made at once, and others on demand."""

    def __init__(self, stage: Stage, folder: Path) -> None:
        self._stage, self._folder = stage, folder
        self._tables = {data.variable: _read(data.variable, data.path) for data in stage.datasets}
        self._authored = {d.variable: _read(d.variable, d.twin_path) for d in stage.datasets if d.twin_path}
        self._contents = {
            path: Path(path).read_bytes() for data in stage.datasets for path in (data.path, data.twin_path) if path
        }
        self._files = {name: Path(path).read_bytes() for name, path in stage.files}
        self._setup = tuple(map(_compile_statements, stage.setup + stage.twin_setup))
        statements = (statement for block in stage.setup for statement in ast.parse(block).body)
        self._shapes = frozenset(shape_of(ast.walk(statement)) for statement in statements)
        self._made: dict[DataVersion, RunData] = {}
        self.ready = [self._make(version) for version in stage.ready]

    def get(self, version: DataVersion) -> RunData:
        if version not in self._made:
            self._make(version).write()
        return self._made[version]

    def _make(self, version: DataVersion) -> RunData:
        frames = {variable: table.frame for variable, table in self._tables.items()}
        if version.personal is not None:
            frames = altered_frames(self._tables, frames, version.personal)
        if version.twin in _TWIN_SEEDS:
            kind = version.twin or ""
            frames = altered_frames(self._tables, frames, _TWIN_SEEDS[kind], kind)
        files = dict(self._files)
        for data in self._stage.datasets:
            table = self._tables[data.variable]
            if version.twin == "authored" and data.twin_path:
                twin = self._authored[data.variable]
                frames[data.variable] = twin.frame
                files[data.file_name] = twin.for_students(twin.frame, data.as_saved) or self._contents[data.twin_path]
            elif self._stage.writes_twins or not version.twin:
                content = table.for_students(frames[data.variable], data.as_saved)
                files[data.file_name] = content or self._contents[data.path]
            if data.also_at and data.file_name in files:
                files[data.also_at] = files[data.file_name]
        setup = self._setup if version.twin else self._setup[: len(self._stage.setup)]
        head_start = (
            [_start_setup(frames, self._stage.setup)] if _COPIES_ON_WRITE and version in self._stage.ready else []
        )
        folder = str(self._folder / str(len(self._made)))
        alters_variables = not frames and version.twin == "values"
        self._made[version] = RunData(
            frames, files, folder, setup, self._shapes, head_start, "\n".join(self._stage.setup), alters_variables
        )
        return self._made[version]


def _copies(frames: dict[str, pd.DataFrame]) -> dict[str, Any]:
    return {variable: frame.copy(deep=not _COPIES_ON_WRITE) for variable, frame in frames.items()}


def _start_setup(frames: dict[str, pd.DataFrame], setup: tuple[str, ...]) -> tuple[dict[str, Any], int]:
    """Does the setup's opening statements before forking, as far as they only name a loaded module or a column.

    Returns the variables, and how many statements are done. Nothing else may run here, where it is not confined.
    """
    variables, done = _copies(frames), 0
    for statement in ast.parse(setup[0]).body if setup else ():
        match statement:
            case ast.Import([ast.alias(module, str(name))]) if module in sys.modules:
                variables[name] = sys.modules[module]
            case ast.Assign([ast.Name(name)], ast.Subscript(ast.Name(table), ast.Constant(str(column)))) if (
                isinstance(variables.get(table), pd.DataFrame) and column in variables[table]
            ):
                variables[name] = variables[table][column]
            case ast.ImportFrom(str(module), aliases, 0) if module in sys.modules and all(
                alias.name in vars(sys.modules[module]) for alias in aliases
            ):
                variables.update({each.asname or each.name: vars(sys.modules[module])[each.name] for each in aliases})
            case _:
                break
        done += 1
    return variables, done


def _compile_statements(source: str) -> tuple[CodeType, ...]:
    return tuple(compile(ast.Module([node], []), filename_of(SETUP), "exec") for node in ast.parse(source).body)


def _alter_variable(namespace: dict[str, Any], name: str) -> bool:
    """Alters a table, or a run of three or more numbers."""
    data = namespace[name]
    is_list = isinstance(data, list) and all(type(item) in (int, float) for item in data)
    is_column = isinstance(data, np.ndarray | pd.Series) and data.ndim == 1 and data.dtype.kind in "if"
    if not (is_list or is_column or isinstance(data, pd.DataFrame)) or len(data) < 3:
        return False
    frame = alter({name: pd.DataFrame(data)}, zlib.crc32(name.encode()), drop_rows=False)[name]
    if isinstance(data, pd.DataFrame):
        namespace[name] = frame.set_axis(data.index)
    elif isinstance(data, pd.Series):
        namespace[name] = pd.Series(frame.iloc[:, 0].to_numpy(), data.index, name=data.name)
    else:
        namespace[name] = frame.iloc[:, 0].tolist() if is_list else frame.iloc[:, 0].to_numpy(copy=True)
    return True


def _read(variable: str, path: str) -> TableFile:
    try:
        return read_table(Path(path))
    except (GraderError, OSError) as error:
        raise DatasetError(variable, str(error)) from error
