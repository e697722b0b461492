"""An assignment on its way in: the same parts, whichever tool it came from."""

import ast
import re
from dataclasses import dataclass, field

from grader.checks.spec import Test
from grader.exercise.analysis import names_changed, parse_or_nothing

_MAGIC = re.compile(r"^[ \t]*[%!][a-zA-Z%].*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class CodeCell:
    """Given code or, when `is_answer`, a cell for the student to fill in."""

    text: str  # As the student gets it.
    is_answer: bool = False
    solution: str | None = None
    raises: bool = False


@dataclass(frozen=True)
class TestCase:
    source: str
    points: float
    hidden: bool = False
    hint: str = ""


@dataclass(frozen=True)
class TestedQuestion:
    id: str
    starter: str
    solution: str | None
    tests: list[TestCase]


@dataclass(frozen=True)
class WrittenQuestion:
    id: str
    points: float
    starter: str = ""
    model_answer: str = ""
    is_code: bool = False


Part = Prose | CodeCell | TestedQuestion | WrittenQuestion


@dataclass
class Assignment:
    kind: str  # Such as "Otter master".
    parts: list[Part] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # Those that the source lists for students.
    lost: list[str] = field(default_factory=list)  # What could not be brought, each as a sentence.
    notes: list[str] = field(default_factory=list)

    def add_question(self, id: str, cells: list[Prose | CodeCell], tests: list[TestCase]) -> None:
        """`cells` are all that stand above the tests. The question's own run from its first answer cell to its last."""
        answers = [place for place, cell in enumerate(cells) if isinstance(cell, CodeCell) and cell.is_answer]
        first = answers[0] if answers else len(cells)
        last = max((place for place, cell in enumerate(cells) if place in answers or _sets_something(cell)), default=0)
        own = cells[first : last + 1]
        code = [cell for cell in own if isinstance(cell, CodeCell)]
        self.parts += [*cells[:first], *(cell for cell in own if isinstance(cell, Prose))]
        starter = "\n\n".join(cell.text for cell in code)
        solution = without_magics("\n\n".join(cell.text if cell.solution is None else cell.solution for cell in code))
        has_solution = any(cell.solution for cell in code)
        if has_solution and not _compiles(solution):
            self.lost.append(f"The solution of {id} is not plain Python, so wrong answers get no hints from it.")
        if tests := [test for test in tests if self._is_usable(id, test)]:
            usable = solution if has_solution and _compiles(solution) else None
            self.parts.append(TestedQuestion(id, starter, usable, tests))
        else:
            self.lost.append(f"{id} has no test that can be run, so it is marked by hand.")
            self.parts.append(WrittenQuestion(id, 1, starter, solution if has_solution else "", is_code=True))
        self.parts += cells[max(first, last + 1) :]

    def _is_usable(self, id: str, test: TestCase) -> bool:
        try:
            return bool(Test(test.source).steps)
        except (SyntaxError, ValueError, RecursionError) as error:
            self.lost.append(f"A test of {id}, worth {test.points:g}, is not valid Python: {error}")
            return False


def without_magics(code: str) -> str:
    return code if parse_or_nothing(code).body else _MAGIC.sub("", code)


def _sets_something(cell: Prose | CodeCell) -> bool:
    """A cell that only tries the answer out, such as `squares(10)`, is not part of it."""
    statements = parse_or_nothing(without_magics(cell.text)).body if isinstance(cell, CodeCell) else []
    return any(names_changed(each) for each in statements if not isinstance(each, ast.Expr))


def _compiles(code: str) -> bool:
    try:
        compile(code, "<solution>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True
