"""Lets `pytest exercises/` verify exercises, one item a case.

Every pytest run on the machine loads this, so it imports nothing of ours until it meets an exercise, and it looks only
in paths that were asked for by name.
"""

import functools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from grader.grading import Grader
    from grader.sandbox import Sandbox
    from grader.verify import Case

_SOLUTION = re.compile(rb"^(?:```|~~~)python solution\b|\"tags\":\s*\[[^\]]*\"solution\b", re.MULTILINE)
_SANDBOX: "pytest.StashKey[Sandbox]" = pytest.StashKey()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config = parent.config
    if file_path.suffix not in (".md", ".ipynb") or config.args_source is config.ArgsSource.INVOCATION_DIR:
        return None
    # Other tools tag a notebook's cells "solution" too.
    is_ours = file_path.suffix == ".md" or parent.session.isinitpath(file_path) or "exercises" in file_path.parts
    if is_ours and file_path.stem.lower() != "readme" and _SOLUTION.search(file_path.read_bytes()):
        return ExerciseFile.from_parent(parent, path=file_path)
    return None


class ExerciseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from grader.errors import GraderError
        from grader.exercise import read_exercise
        from grader.verify import cases

        try:
            self.exercise = read_exercise(self.path)
        except GraderError as error:
            raise self.CollectError(str(error)) from None
        for case in cases(self.exercise):
            yield CaseItem.from_parent(self, name=case.name, case=case)

    @functools.cached_property
    def grader(self) -> "Grader":
        from grader.grading import Grader
        from grader.sandbox import Sandbox

        if _SANDBOX not in self.config.stash:
            self.config.stash[_SANDBOX] = Sandbox(allow_unconfined=True)
            self.config.add_cleanup(self.config.stash[_SANDBOX].close)
        return Grader(self.exercise, self.config.stash[_SANDBOX])


class CaseItem(pytest.Item):
    def __init__(self, *, case: "Case", **options: Any) -> None:
        super().__init__(**options)
        self.case = case

    def runtest(self) -> None:
        from grader.errors import GraderError

        assert isinstance(self.parent, ExerciseFile)
        faults = []
        try:
            for finding in self.case.run(self.parent.grader):
                text = f"{self.path}:{self.case.place}: {finding.text}"
                if finding.is_fault:
                    faults.append(text)
                else:
                    warnings.warn(text, stacklevel=1)
        except GraderError as error:
            faults.append(str(error))
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.place - 1 if isinstance(self.case.place, int) else 0, self.name
