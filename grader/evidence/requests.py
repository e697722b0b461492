"""What the trusted side asks of a worker. A plan says what to record, and never holds an expected value."""

from typing import Literal, NamedTuple

from msgspec import Struct

from grader.evidence.values import Value

Step = tuple[int, int]  # A top-level statement: its cell and its place there, both from 0.
Confinement = Literal["landlock", "user", "none"]
TwinKind = Literal["rows", "values", "labels", "authored"]


class DataVersion(Struct, frozen=True, array_like=True):
    """Which data a run gets: the author's or one student's own, as they are or as a twin."""

    personal: int | None = None
    twin: TwinKind | None = None


class DataFile(Struct, frozen=True):
    variable: str
    file_name: str
    path: str
    twin_path: str | None = None
    also_at: str | None = None  # Its path beside the exercise, such as "data/pets.csv".
    as_saved: bool = False  # Students get it untidied.


class Stage(Struct, frozen=True):
    """The part of an exercise that students may see, which is all that a warm process holds."""

    datasets: tuple[DataFile, ...] = ()
    setup: tuple[str, ...] = ()
    twin_setup: tuple[str, ...] = ()
    ready: tuple[DataVersion, ...] = (DataVersion(),)  # Made once, before forking.
    writes_twins: bool = True  # As files, which is slow for a large table.
    memory: int = 1024
    secret_file: str | None = None  # The exercise: it and its folder must stay unreadable.
    version: str = ""  # Changes when a dataset's file does.
    data_bytes: int = 0  # The room that all versions of the datasets may take in the folder.
    files: tuple[tuple[str, str], ...] = ()  # Each one's path in the working directory, and where it is now.
    arrow: bool = False  # The code uses Arrow or polars: pandas must know of it, and files may be mapped.


class TestStep(Struct, frozen=True, array_like=True):
    """Part of a test: a statement, a condition, an expression whose value is wanted, or a doctest's example."""

    kind: Literal["statement", "truth", "value", "example"]
    code: str
    may_raise: bool = False


class GivenCode(Struct, frozen=True, array_like=True):
    """An author's `given` block that the work lacks. It runs before `cell`, or as soon as a name it `binds` is read."""

    code: str
    cell: int
    binds: tuple[str, ...]


class Probe(Struct, frozen=True, array_like=True):
    """An author's expression or test, evaluated in the namespace that the code leaves."""

    question: str
    code: str
    arguments: bytes = b""  # When given, `code` is a function to call with these pickled (args, kwargs).
    steps: tuple[TestStep, ...] = ()  # Of a test, which has no `code`.
    reads: tuple[str, ...] = ()  # The names in those steps.


class Plan(Struct, frozen=True, array_like=True):
    names: tuple[str, ...] = ()
    answers: bool = False  # Values shown, plots drawn and every variable assigned.
    snapshots: Literal["end", "cell", "statement"] = "end"  # When variables are recorded.
    operators: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()  # The functions whose arguments are wanted too.
    probes: tuple[Probe, ...] = ()
    probes_often: bool = False  # After every statement too, for work that does not say where each answer ends.
    output: bool = False
    source: bool = False  # The code without comments, and its imports.
    display: bool = False  # Text and tables, for a person to look at.
    pictures: tuple[int, ...] = ()  # The cells whose figures to draw.
    max_cells: int = 20_000  # Only the shape of a larger value is recorded.
    scale: bool = False  # The size of the largest number in a variable.
    tabulated: tuple[str, ...] = ()  # Functions of the code's own, whose every call is wanted.


class Substitution(Struct, frozen=True, array_like=True):
    """Gives a variable this value after a statement."""

    step: Step
    name: str
    value: Value


class TieBreak(NamedTuple):
    """Puts the items that tie from rank `start` in `order`, in the ranking at `place`. The default changes nothing."""

    place: str = ""
    start: int = 0
    order: tuple[int, ...] = ()


class Source(Struct, frozen=True, array_like=True):
    text: str
    question: str | None = None
    modules: tuple[tuple[str, str], ...] = ()  # The student's own Python files, by name. They go with the first cell.


class Run(Struct, frozen=True, array_like=True):
    cells: tuple[Source, ...]
    plan: Plan
    version: DataVersion = DataVersion()
    unrounded: bool = False
    perturbation: int = 0  # When not 0, the seed with which inputs move by a few units in the last place.
    seed: int = 0  # When not 0, the code draws other random numbers, except in `given_shapes`.
    given_shapes: tuple[int, ...] = ()  # The starters' statements, whose random numbers are data.
    shifts_lone_seeds: bool = False  # With `seed`, even `sample(5, random_state=1)` draws other numbers.
    tie_break: TieBreak | None = None  # When given, the ties in each ranking are reported.
    reports_facts: bool = False
    most_work: int = 0  # When not 0, function calls are counted up to this many.
    stops: tuple[Step, ...] | None = None  # When given, an error ends its cell only in these statements.
    substitutions: tuple[Substitution, ...] = ()
    set_up: bool = True
    cuts: tuple[Step, ...] = ()  # Each cell named here stops before that statement. Probes follow the cells.
    givens: tuple[GivenCode, ...] = ()
    only_computes: bool = False  # The student's computer need not be imitated, which saves a little time.


class Branch(Struct, frozen=True):
    """Asks a warm process for a copy of itself that has imported more, or has staged an exercise."""

    imports: tuple[str, ...] = ()
    stage: Stage | None = None
    folder: str = ""
    confinement: Confinement = "none"


class Ready(Struct, frozen=True):
    """A warm process's first words."""

    pid: int
    fault: str | None = None
    dataset: str | None = None  # The variable whose file caused the fault.
    confinements: tuple[Confinement, ...] = ()
