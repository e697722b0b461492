"""An exercise, as read from its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.checks.spec import Check, Equal


@dataclass(frozen=True)
class Code:
    """A block of the author's code. `line` is where its first line stands, in the file or in notebook cell `cell`."""

    source: str
    line: int = 1
    cell: int | None = None
    given: int = 0  # How many of its first lines come from the starter, and do not stand in the block.

    def place(self, line: int = 1) -> int | str:
        """Where one of its lines is, for an author's error."""
        line = self.line - 1 + (max(line, self.given + 1) if self.given else line)
        return line if self.cell is None else f"cell {self.cell}, line {line}"


@dataclass(frozen=True)
class Mistake:
    code: Code
    hint: str | None = None


@dataclass(frozen=True)
class Given:
    """Code that the author provides before a question."""

    code: Code
    lead: str = ""  # Markdown: the prose before it.
    raises: bool = False  # It is meant to fail.
    binds: tuple[str, ...] = ()

    @property
    def markdown(self) -> str:
        return f"{self.lead}\n\n````python\n{self.code.source.rstrip()}\n````".lstrip("\n")


@dataclass(frozen=True, eq=False)
class Question:
    id: str
    prompt: str  # Markdown: the prose since the previous question or `given` block.
    starter: str
    solution: Code  # For a manual question, the model answer in words. Empty where there are only tests.
    points: float = 1
    manual: bool = False
    checks: tuple[Check, ...] = ()
    accepts: tuple[Code, ...] = ()
    alternatives: tuple[Code, ...] = ()  # Right answers with other values.
    mistakes: tuple[Mistake, ...] = ()
    success: str | None = None
    rtol: float = 1e-6
    atol: float = 0.0
    called: tuple[str, ...] = ()  # What a student's caption may call the answer, such as "variance".
    givens: tuple[Given, ...] = ()
    by_tests: bool = False  # Its tests alone decide. Its solution, if it has one, need not even run here.
    hints: tuple[Equal, ...] = ()  # The solution's variables, by which a failed test's mistake may be named.

    @property
    def introduction(self) -> str:
        """The prompt, after all that is given before it."""
        return "\n\n".join([*(given.markdown for given in self.givens), self.prompt])


@dataclass(frozen=True)
class Twins:
    """How typed-in answers are caught."""

    enabled: bool = True
    datasets: Mapping[str, Path] = field(default_factory=dict)  # The author's own, in place of generated ones.
    code: tuple[Code, ...] = ()  # `python twin` blocks, which alter what the setup made.
    agree: bool = False  # The answer must be right on the twin too.


@dataclass(frozen=True)
class Dataset:
    path: Path
    file_name: str  # Its name in the student's working directory.
    place: int | str = 1  # Where the exercise names it.
    also_at: str | None = None  # It lies at the path by which the exercise names it too, such as "data/pets.csv".
    as_saved: bool = False  # Students get it untidied.


@dataclass(frozen=True)
class Exercise:
    id: str
    path: Path
    title: str
    questions: tuple[Question, ...]
    datasets: Mapping[str, Dataset] = field(default_factory=dict)  # By variable name.
    setup: tuple[Code, ...] = ()
    closing: str = ""  # Markdown: the prose after the last question.
    timeout: float = 10
    memory: int = 1024
    twins: Twins = field(default_factory=Twins)
    personal: bool = False  # Each student has their own data.
    files: Mapping[str, Path] = field(default_factory=dict)  # By their paths in the working directory.
    closing_givens: tuple[Given, ...] = ()  # After the last question, where they change no grade.

    @property
    def inputs(self) -> list[Path]:
        """The files that it names."""
        return [*(data.path for data in self.datasets.values()), *self.twins.datasets.values(), *self.files.values()]

    @property
    def ending(self) -> str:
        return "\n\n".join([*(given.markdown for given in self.closing_givens), self.closing])

    @property
    def has_hidden_checks(self) -> bool:
        return any(check.hidden for question in self.questions for check in question.checks)

    @property
    def size(self) -> str:
        """For an author, who can tell by it that a block has lost its role."""
        counts = ((len(self.questions), "question"), (self.max_score, "point"))
        return ", ".join(f"{count:g} {noun}{'s' * (count != 1)}" for count, noun in counts)

    @property
    def max_score(self) -> float:
        return sum(question.points for question in self.questions)
