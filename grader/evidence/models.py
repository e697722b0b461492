"""A model as the worker records it, whichever library made it."""

import numpy as np
from msgspec import Struct

from grader.evidence.floats import Floats, checked_length, unpack

MAX_ROWS = 100_000  # A longer model is recorded as an even sample of its sorted rows.
MAX_COLUMNS = 300
MAX_CELLS = 300_000  # A larger design matrix is left out, and its rank speaks for it.
LINEAR = "gaussian/identity"


class Model(Struct, frozen=True, tag=True, array_like=True):
    """Each run of bytes holds floats, and is empty where the library does not give them."""

    fitted: bool
    family: str = LINEAR  # "distribution/link" for a generalised linear model, else the name of the class.
    rows: int = 0
    rank: int = 0  # How many coefficients can be estimated, the intercept included.
    intercept: bool = True
    outcome_name: str = ""
    outcome: bytes = b""
    coded_outcome: bool = False  # The outcome was text, so the library chose which level is 1.
    predictions: bytes = b""  # On the outcome's scale.
    weights: bytes = b""
    row_labels: bytes = b""  # The data's index, where it is numeric.
    columns: tuple[str, ...] = ()
    design: bytes = b""  # Row by row, one value for each of `columns`.
    fingerprints: bytes = b""  # Sums that identify the columns, in whatever order they and the rows come.
    coefficients: bytes = b""
    penalised: bool = False
    settings: tuple[tuple[str, str], ...] = ()  # An estimator's options that are not at their defaults.
    steps: str = ""  # A pipeline's earlier steps. Once it is fitted, its design speaks for them.

    def __post_init__(self) -> None:
        per_row = {checked_length(run) for run in (self.outcome, self.predictions, self.weights, self.row_labels)}
        kept, width = max(per_row), len(self.columns)
        checked_length(self.fingerprints)
        cells = checked_length(self.design)
        if per_row - {0, kept} or not kept <= min(self.rows, MAX_ROWS) or not 0 <= self.rank <= 2**48 >= self.rows:
            raise ValueError("a model's rows do not agree")
        if (
            width > MAX_COLUMNS
            or cells > MAX_CELLS
            or cells not in (0, self.rows * width)
            or (cells and kept % self.rows)
        ):
            raise ValueError("a model's design does not fit its columns")
        if checked_length(self.coefficients) not in (0, width):
            raise ValueError("a model's coefficients do not fit its columns")

    @property
    def is_linear(self) -> bool:
        """Whether it predicts through a weighted sum of its columns."""
        return "/" in self.family

    @property
    def simulated(self) -> list[Floats] | None:
        """The numbers by which a model of random data is judged. Coefficients would depend on how it was coded."""
        if not self.predictions:
            return None
        return [np.sort(unpack(self.predictions)), np.sort(unpack(self.outcome)), np.array([self.rank], float)]
