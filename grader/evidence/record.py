"""What one run of code left behind. All of it is untrusted."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from grader.evidence.facts import Caption, CellFacts, Provenance, Short
from grader.evidence.requests import Step
from grader.evidence.values import Value

Site = tuple[int, int, int]  # A place in the source: cell from 0, line from 1, column.
Need = Annotated[str, Meta(pattern=r"\A[\w ]{0,100}\Z")]
NETWORK, PROCESSES = "the network", "other processes"
SETUP = -1  # The cell number of the exercise's setup.

Kind = Literal[
    "value",  # of a bare expression
    "printed",  # an argument of print, a number in printed text, or an item of a bare `a, b`
    "label",  # text, or a number in text, that is a literal of the program
    "plot",
    "variable",  # assigned by the code
    "given",  # a variable as the setup left it
    "deleted",
    "operator",
    "call",
    "argument",
    "default",  # an argument left to its default
    "result",  # of a probe
    "probe-output",
    "raised",  # by a probe
    "output",  # the text that a statement printed or displayed
    "calls",  # of one of the code's own functions, as a table
    "ties",  # the sizes of the runs of equal keys in one ranking
    "import",
    "source",
]


class Seen(Struct, frozen=True, array_like=True):
    """A value, when it was seen (`step`) and where the code for it stands (`site`)."""

    kind: Kind
    name: Short
    step: Step
    site: Site
    value: Value
    ordinal: int = 0  # Tells apart what one site gave within one statement.
    parameter: Short = ""  # Or, of an error, the name that does not exist.
    position: int = 0  # Of an argument, from 1.
    text: Short = ""  # An argument as it was written, or an error's message.
    provenance: Provenance = Provenance()  # Of a variable or a shown value, in a run that reports facts.
    caption: Caption = Caption()
    needs: Need = ""  # Of an error: see `Failure`.


class Failure(Struct, frozen=True, array_like=True):
    """Why a cell stopped early."""

    kind: Literal["syntax", "runtime", "memory", "timeout", "crash", "disk", "threads"]
    step: Step
    site: Site
    error: Short = ""  # The exception's class.
    message: Short = ""
    unknown: Short = ""  # A name, attribute or column that does not exist...
    likely: Short = ""  # ...and the one that was probably meant.
    fatal: bool = False  # It ended the process.
    needs: Need = ""  # What the sandbox lacks: "the network", "other processes" or the name of a library.


class Display(Struct, frozen=True, array_like=True):
    kind: Literal["text", "table", "figure"]
    cell: int
    text: str = ""
    rows: tuple[tuple[str, ...], ...] = ()
    png: bytes = b""


class Evidence(Struct, frozen=True, array_like=True):
    seen: tuple[Seen, ...] = ()
    failures: tuple[Failure, ...] = ()
    skipped: tuple[Short, ...] = ()  # Shell commands and magics that were not run.
    displays: tuple[Display, ...] = ()
    scale: float = 0.0  # The size of the largest input, in a run that is perturbed or asks for it.
    facts: tuple[CellFacts, ...] = ()  # For each cell, in a run that reports them.
    work: int = 0  # The function calls that the code made, in a run that counts them.
