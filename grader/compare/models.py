"""Models compared by outcome, terms and fit, whichever library made them."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from grader.compare.problem import Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import is_part, same_pairs, same_values, slack_for
from grader.evidence.floats import Floats, unpack
from grader.evidence.models import LINEAR, Model

ITERATIVE_RTOL = 1e-4  # Iterative fits stop at different places.
EARLY_STOP_RTOL = 3e-2  # scikit-learn stops very early on unscaled columns. Allowed only where the terms are the same.


def compare_models(actual: Model, expected: Model, tolerance: Tolerance) -> Problem | None:
    if actual == expected:
        return None
    if expected.fitted and not actual.fitted:
        return problem("models.not_fitted")
    if not expected.rows or not actual.rows:
        return _compare_without_data(actual, expected)
    if actual.coded_outcome or expected.coded_outcome:
        actual = _coded_like(actual, expected, tolerance)
    return (
        _compare_outcomes(actual, expected, tolerance)
        or _compare_families(actual, expected)
        or (_compare_linear if expected.is_linear else _compare_other)(actual, expected, tolerance)
    )


def _compare_without_data(actual: Model, expected: Model) -> Problem | None:
    if expected.rows:
        return problem("models.no_data")
    if actual.steps != expected.steps:
        return problem("models.other_steps")
    return _compare_families(actual, expected) or _compare_settings(actual, expected)


def _coded_like(actual: Model, expected: Model, tolerance: Tolerance) -> Model:
    """Libraries differ in which level of a text outcome they call a success."""
    if not actual.family.startswith("binomial/"):
        return actual
    flipped = structs.replace(
        actual, outcome=(1 - unpack(actual.outcome)).tobytes(), predictions=(1 - unpack(actual.predictions)).tobytes()
    )
    if _compare_outcomes(actual, expected, tolerance):
        return actual if _compare_outcomes(flipped, expected, tolerance) else flipped
    return flipped if _same_fit(flipped, expected, _loosened(tolerance, EARLY_STOP_RTOL)) else actual


def _compare_outcomes(actual: Model, expected: Model, tolerance: Tolerance) -> Problem | None:
    ours, theirs = unpack(actual.outcome), unpack(expected.outcome)
    slack = slack_for(theirs, tolerance)
    if actual.rows == expected.rows and same_values(ours, theirs, slack):
        return None
    if actual.rows != expected.rows:
        same_name = actual.outcome_name == expected.outcome_name
        if same_name or is_part(ours, theirs, tolerance) or is_part(theirs, ours, tolerance):
            key = "models.some_rows" if actual.rows < expected.rows else "models.extra_rows"
            return problem(key, rows=actual.rows)
    if any(same_values(column, theirs, slack) for column in _design(actual).T):
        return problem("models.sides_swapped")
    if expected.family.startswith("binomial/") and same_values(1 - ours, theirs, slack):
        return problem("models.outcome_reversed")
    if actual.outcome_name and actual.outcome_name == expected.outcome_name:
        return problem("models.other_data")
    return problem("models.other_outcome", outcome=_shown(actual.outcome_name))


def _compare_families(actual: Model, expected: Model) -> Problem | None:
    if actual.family != expected.family:
        distribution, _, _ = actual.family.partition("/")
        if expected.family.startswith(f"{distribution}/"):
            return problem("models.other_link")
        return problem("models.other_family", family=_shown(distribution))
    if expected.is_linear and actual.penalised != expected.penalised:
        return problem("models.penalised" if actual.penalised else "models.not_penalised")
    return None


def _compare_settings(actual: Model, expected: Model) -> Problem | None:
    if actual.settings == expected.settings:
        return None
    changed = [name for name, value in actual.settings if (name, value) not in expected.settings[:100]]
    return problem("models.other_settings", setting=_shown(changed[0]) if changed else "")


def _compare_linear(actual: Model, expected: Model, tolerance: Tolerance) -> Problem | None:
    close = tolerance if expected.family == LINEAR else _loosened(tolerance, ITERATIVE_RTOL)
    if actual.rank == expected.rank and _same_fit(actual, expected, close):
        return None
    if found := _compare_terms(actual, expected, tolerance):
        return found
    if bool(actual.weights) != bool(expected.weights) or not same_values(
        _shares(actual.weights), _shares(expected.weights), slack_for(_shares(expected.weights), tolerance)
    ):
        return problem("models.other_weights")
    if expected.penalised and (found := _compare_settings(actual, expected)):
        return found
    if expected.penalised and not _same_columns(actual, expected, tolerance):
        return problem("models.other_scale")  # A penalty depends on the columns' units.
    if expected.family == LINEAR and any(model.rank < len(model.columns) for model in (actual, expected)):
        # With a redundant column, older versions of scikit-learn find huge coefficients and lose their precision.
        same_terms = actual.design and expected.design and not actual.settings and not expected.settings
        if same_terms and _same_fit(actual, expected, _loosened(tolerance, EARLY_STOP_RTOL)):
            return None
    by_sklearn = actual.settings or expected.settings or expected.penalised  # Its penalty is on unless set off.
    if expected.family != LINEAR and by_sklearn and _same_fit(actual, expected, _loosened(tolerance, EARLY_STOP_RTOL)):
        return None
    return problem("models.other_fit")


def _compare_other(actual: Model, expected: Model, tolerance: Tolerance) -> Problem | None:
    """A tree, a forest or a mixed model is its options and its data. A random one need not repeat its predictions."""
    if found := _compare_settings(actual, expected):
        return found
    if actual.predictions and expected.predictions:
        if actual.rank == expected.rank and _same_fit(actual, expected, _loosened(tolerance, ITERATIVE_RTOL)):
            return None
        return _compare_terms(actual, expected, tolerance) or problem("models.other_fit")
    if _same_columns(actual, expected, tolerance):
        return None
    return _compare_terms(actual, expected, tolerance) or problem("models.other_scale")


def _same_fit(actual: Model, expected: Model, tolerance: Tolerance) -> bool:
    """Whether each observation gets the same prediction. Unfitted models are judged by least squares on their terms."""
    if actual.predictions and expected.predictions:
        ours, theirs = unpack(actual.predictions), unpack(expected.predictions)
    else:
        ours, theirs = _projected(actual), _projected(expected)
    our_outcome, their_outcome = unpack(actual.outcome), unpack(expected.outcome)
    if not len(ours) == len(theirs) == len(our_outcome) == len(their_outcome):
        return False
    pairs = np.column_stack([our_outcome, ours]), np.column_stack([their_outcome, theirs])
    return same_pairs(*pairs, slack_for(their_outcome, Tolerance()), slack_for(their_outcome, tolerance))


def _projected(model: Model) -> Floats:
    outcome, basis = unpack(model.outcome), _basis(_design(model))
    return basis @ (basis.T @ outcome) if len(basis) == len(outcome) else outcome


def _compare_terms(actual: Model, expected: Model, tolerance: Tolerance) -> Problem | None:
    """None where the two sets of columns can make the same predictions."""
    if expected.is_linear and actual.intercept != expected.intercept:
        return problem("models.no_intercept" if expected.intercept else "models.extra_intercept")
    ours, theirs = _design(actual), _design(expected)
    if not ours.size or not theirs.size:
        return _compare_ranks(actual, expected)
    if not np.allclose(unpack(actual.outcome), unpack(expected.outcome), rtol=1e-9, atol=0):
        # The rows are in another order, so only like columns can be recognised.
        if _same_columns(actual, expected, tolerance):
            return None
        return _compare_ranks(actual, expected) or problem("models.other_predictor", term="")
    if not expected.is_linear:
        ours, theirs = (np.column_stack([design, np.ones(len(design))]) for design in (ours, theirs))
    extra, missing = _outside(ours, theirs), _outside(theirs, ours)
    extra_name = _term(actual.columns[extra[0]]) if extra and extra[0] < len(actual.columns) else ""
    if extra and missing:
        if _is_grouping(ours[:, extra[0]], theirs):
            return problem("models.not_categorical", term=extra_name)
        return problem("models.other_predictor", term=extra_name)
    if extra:
        if len(extra) > 1 and any(_is_grouping(column, ours[:, extra], ones=True) for column in theirs.T[:20]):
            return problem("models.not_numeric", term=extra_name)
        return problem("models.extra_interaction" if ":" in extra_name else "models.extra_predictor", term=extra_name)
    if missing:
        for name, column in zip(actual.columns[:20], ours.T, strict=False):
            if _is_grouping(column, theirs):
                return problem("models.not_categorical", term=_term(name))
        products = all(":" in name for name in (expected.columns[at] for at in missing if at < len(expected.columns)))
        return problem("models.missing_interaction" if products else "models.missing_predictor")
    return None


def _compare_ranks(actual: Model, expected: Model) -> Problem | None:
    if actual.rank < expected.rank:
        return problem("models.missing_predictor")
    return problem("models.extra_predictor", term="") if actual.rank > expected.rank else None


def _is_grouping(column: Floats, design: Floats, *, ones: bool = False) -> bool:
    """Whether the design gives each of this column's few values a mean of its own."""
    levels = np.unique(column)
    if not 3 <= len(levels) <= design.shape[1] + ones:
        return False
    dummies = (column[:, None] == levels).astype(float)
    return not _outside(dummies, np.column_stack([design, np.ones(len(design))]))


def _outside(columns: Floats, design: Floats) -> list[int]:
    """The places of those columns that no weighted sum of the design's columns can make."""
    basis = _basis(design)
    left = np.linalg.norm(columns - basis @ (basis.T @ columns), axis=0)
    return [int(place) for place in np.flatnonzero(left > 1e-7 * np.linalg.norm(columns, axis=0))]


def _basis(design: Floats) -> Floats:
    if not design.size:
        return design
    sizes = np.linalg.norm(design, axis=0)
    vectors, lengths, _ = np.linalg.svd(design / np.where(sizes > 0, sizes, 1), full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-10])


def _same_columns(actual: Model, expected: Model, tolerance: Tolerance) -> bool:
    return actual.rank == expected.rank and tolerance.all_close(
        unpack(actual.fingerprints), unpack(expected.fingerprints)
    )


def _design(model: Model) -> Floats:
    return unpack(model.design).reshape(model.rows, -1) if model.design else np.empty((0, 0))


def _shares(weights: bytes) -> Floats:
    values = unpack(weights)
    return values / (np.abs(values).sum() or 1)


def _loosened(tolerance: Tolerance, rtol: float) -> Tolerance:
    return replace(tolerance, rtol=max(tolerance.rtol, rtol))


def _term(column: str) -> str:
    """`species[T.Gentoo]` is a column of the term `species`. A name that a library made up is no help."""
    return "" if re.fullmatch(r"x?\d+", column) else _shown(re.sub(r"\[T\.[^\]]*\]", "", column[:200]))


def _shown(name: str) -> str:
    return name.replace("`", "")[:60]
