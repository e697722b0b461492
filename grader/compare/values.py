"""Compares any two recorded values, from coarse to fine: kind, then shape, then content."""

from collections import Counter
from dataclasses import dataclass

from grader.compare import summaries, tables, vectors
from grader.compare.months import with_months_of
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import as_array, as_series, as_table, describe, items_of, only_element, part_of
from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.restore import restore

_DIFFERS = problem("values.differs", Gap.VALUES)
_TWO_DIGITS_OF_AN_AXIS = Tolerance(rtol=0.01)
_MAX_UNPAIRED = 200


@dataclass(frozen=True)
class Standard:
    """How alike two values must be."""

    tolerance: Tolerance = Tolerance()  # noqa: RUF009 (it is frozen)
    ordered: bool = False  # The rows of a Series or DataFrame must come in the solution's order.
    same_type: bool = False
    aspects: frozenset[str] = frozenset()  # Of a plot, beyond what it draws.
    overlaid: bool = False  # A plot may hold other questions' plots too.
    helper_columns: bool = False  # A table may have more columns than the solution's.
    narrower_rows: bool = False  # A ranking may have fewer, as long as each of its rows can be told.
    is_summary: bool = False  # A model stands for its estimates, or a table with row numbers is one of groups.
    lists_names: bool = False  # The value is distinct names, which may come in any container; see `ordered` too.
    statistic: str = ""  # What a Series of groups holds, such as "mean". A column of a rival's name will not do.
    transposable: bool = True  # A summary's rows and columns may change places.
    required_names: frozenset[str] = frozenset()  # Headings of a summary that the question spells out.


def compare(actual: v.Value, expected: v.Value, standard: Standard) -> Problem | None:
    """None when the two are the same value."""
    if isinstance(actual, v.Number) and isinstance(expected, v.Number):
        return None if _same_number(actual.value, expected.value, standard.tolerance) else _DIFFERS
    if standard.same_type and describe(actual) != describe(expected):
        return _wrong_kind(actual, expected)
    if standard.helper_columns and isinstance(expected, v.Series) and isinstance(actual, v.Table):
        actual = part_of(actual, expected.name) or actual
    found = _compare_as_written(actual, expected, standard)
    if found and standard.lists_names and _has_same_names(actual, expected, standard):
        return None
    if found is None or standard.same_type or not (standard.is_summary or summaries.is_summary(expected)):
        return found
    if not standard.required_names <= {str(restore(name)) for name in getattr(actual, "names", ())}:
        return found
    if isinstance(expected, v.Series) and standard.statistic:
        expected = v.Series(expected.index, expected.values, standard.statistic)
    rows = summaries.find_rows(actual, expected, standard.tolerance, standard.transposable)
    if rows is None:
        return found
    return problem("values.order", Gap.FINISH) if standard.ordered and not summaries.in_order(rows, expected) else None


def _compare_as_written(actual: v.Value, expected: v.Value, standard: Standard) -> Problem | None:
    match expected:
        case v.Nothing() | v.Flag() | v.Number() | v.Text() | v.Atom():
            return _compare_scalar(actual, expected, standard)
        case v.Items("set"):
            return _compare_sets(actual, expected, standard)
        case v.Array() | v.Items():
            return _compare_sequences(actual, expected, standard)
        case v.Series():
            return _compare_with_series(actual, expected, standard)
        case v.Table():
            if (table := as_table(actual, like=expected)) is not None:
                if standard.helper_columns and set(table.names) > set(expected.names):
                    table = tables.with_only(table, expected.names)
                return tables.compare_tables(table, expected, standard.tolerance, standard.ordered)
        case v.Mapping():
            return _compare_mappings(actual, expected, standard)
        case v.Function() if isinstance(actual, v.Function):
            return None if actual.name == expected.name or not expected.from_library else _DIFFERS
        case Model() if isinstance(actual, Model):
            from grader.compare.models import compare_models

            return compare_models(actual, expected, standard.tolerance)
        case Plot() if isinstance(actual, Plot):
            from grader.compare.plots import compare_plots

            tolerance = _TWO_DIGITS_OF_AN_AXIS if standard.tolerance.rounded else standard.tolerance
            return compare_plots(actual, expected, tolerance, aspects=standard.aspects, overlaid=standard.overlaid)
    return _wrong_kind(actual, expected)


def _has_same_names(actual: v.Value, expected: v.Value, standard: Standard) -> bool:
    """With `helper_columns`, the names may be one column of a table, or its index."""
    runs = [actual]
    if standard.helper_columns and isinstance(actual, v.Series | v.Table):
        columns = (*getattr(actual, "columns", ()), *actual.index.levels)
        runs += [v.Array("array", (len(column),), column) for column in columns if not vectors.is_numeric(column)]
    arranged, names = tuple if standard.ordered else Counter, items_of(expected)
    return bool(names and any(arranged(items_of(run) or ()) == arranged(names) for run in runs))


def _wrong_kind(actual: v.Value, expected: v.Value) -> Problem:
    if isinstance(actual, v.Function) and not isinstance(expected, v.Function):
        return problem("values.not_called", Gap.KIND, name=actual.name[:60])
    if describe(actual) == "tuple" != describe(expected) and len(items_of(actual) or ()) == 1:
        return problem("values.stray_comma")
    if describe(actual) == describe(expected):
        return problem("values.too_large") if isinstance(actual, v.Opaque) and actual.shape is not None else _DIFFERS
    return problem("values.kind", Gap.KIND, actual=describe(actual), expected=describe(expected))


def _same_number(actual: float, expected: float, tolerance: Tolerance) -> bool:
    if actual == expected:
        return True
    if isinstance(expected, int) and tolerance.keeps_integers_exact:
        return not isinstance(actual, int) and tolerance.for_whole_numbers().close(actual, expected)
    return tolerance.close(actual, expected)


def _compare_scalar(actual: v.Value, expected: v.Scalar, standard: Standard) -> Problem | None:
    if (element := only_element(actual)) is not None:
        return compare(element, expected, standard)
    if type(actual) is not type(expected):
        return _wrong_kind(actual, expected)
    if isinstance(actual, v.Text) and isinstance(expected, v.Text) and actual != expected:
        if "~" in expected.value:
            from grader.compare.formulas import same_formula

            return None if same_formula(actual.value, expected.value) else _DIFFERS
        is_close = actual.value.casefold().split() == expected.value.casefold().split()
        return problem("values.spelling", Gap.FINISH) if is_close else _DIFFERS
    return None if actual == expected else _DIFFERS


def _compare_sequences(actual: v.Value, expected: v.Array | v.Items, standard: Standard) -> Problem | None:
    if isinstance(expected, v.Array) and expected.container == "array" and isinstance(actual, v.Scalar):
        element = only_element(expected)
        return _wrong_kind(actual, expected) if element is None else compare(actual, element, standard)
    container = getattr(actual, "container", "array" if isinstance(actual, v.Series | v.Table) else None)
    given, wanted = as_array(actual), as_array(expected)
    are_numbers = given and wanted and vectors.is_numeric(wanted.values) and len(wanted.values) > 1
    if container in (None, "set") or ((container == "tuple") != (expected.container == "tuple") and not are_numbers):
        return _wrong_kind(actual, expected)
    if given and wanted and (given.shape != wanted.shape or isinstance(expected, v.Array)):
        return _compare_arrays(given, wanted, standard.tolerance)
    items, wanted_items = items_of(actual), items_of(expected)
    if items is None or wanted_items is None:
        return _wrong_kind(actual, expected)
    if len(items) != len(wanted_items):
        return problem("values.length", Gap.AMOUNT, count=len(items), too_many=len(items) > len(wanted_items))
    wrong = sum(compare(one, other, standard) is not None for one, other in zip(items, wanted_items, strict=True))
    if wrong and given and wanted and vectors.is_reordering(given.values, wanted.values, standard.tolerance):
        return problem("values.order", Gap.FINISH)
    return problem("values.elements", Gap.VALUES, every=wrong == len(items), column="") if wrong else None


def _compare_arrays(actual: v.Array, expected: v.Array, tolerance: Tolerance) -> Problem | None:
    if actual.shape != expected.shape:
        if len(actual.shape) == len(expected.shape) == 1:
            return problem("values.length", Gap.AMOUNT, count=actual.shape[0], too_many=actual.shape > expected.shape)
        return problem("values.shape", shape=actual.shape)
    wrong = vectors.count_differences(actual.values, expected.values, tolerance)
    if wrong and vectors.is_reordering(actual.values, expected.values, tolerance):
        return problem("values.order", Gap.FINISH)
    return problem("values.elements", Gap.VALUES, every=wrong == len(expected.values), column="") if wrong else None


def _compare_with_series(actual: v.Value, expected: v.Series, standard: Standard) -> Problem | None:
    if (series := as_series(actual, like=expected)) is not None:
        return tables.compare_series(with_months_of(series, expected), expected, standard.tolerance, standard.ordered)
    if isinstance(actual, v.Table):
        is_summary = actual.index.length == expected.index.length and not tables.is_row_numbers(expected.index)
        return problem("values.extra_columns") if is_summary else _wrong_kind(actual, expected)
    found = _compare_sequences(actual, v.Array("array", (len(expected.values),), expected.values), standard)
    return _wrong_kind(actual, expected) if found and found.gap is Gap.KIND else found


def _compare_sets(actual: v.Value, expected: v.Items, standard: Standard) -> Problem | None:
    if not isinstance(actual, v.Items) or actual.container != "set":
        return _wrong_kind(actual, expected)
    if len(actual.items) != len(expected.items):
        return problem(
            "values.length", Gap.AMOUNT, count=len(actual.items), too_many=len(actual.items) > len(expected.items)
        )
    spare, unpaired = list(set(actual.items) - set(expected.items)), set(expected.items) - set(actual.items)
    if len(unpaired) > _MAX_UNPAIRED:
        given, wanted = vectors.from_scalars(actual.items), vectors.from_scalars(expected.items)
        return None if given and wanted and vectors.is_reordering(given, wanted, standard.tolerance) else _DIFFERS
    for item in unpaired:
        partner = next((other for other in spare if compare(other, item, standard) is None), None)
        if partner is None:
            return problem("values.elements", Gap.VALUES, every=False, column="")
        spare.remove(partner)
    return None


def _compare_mappings(actual: v.Value, expected: v.Mapping, standard: Standard) -> Problem | None:
    if isinstance(actual, v.Series) and len(actual.index.levels) == 1 and len(actual.values) == len(expected.keys):
        positions = range(len(actual.values))
        keys, items = (
            tuple(vectors.element(side, at) for at in positions) for side in (*actual.index.levels, actual.values)
        )
        actual = v.Mapping("dict", keys, items)
    if not isinstance(actual, v.Mapping) or (actual.kind == "dict") != (expected.kind == "dict"):
        return _wrong_kind(actual, expected)
    given = dict(zip(actual.keys, actual.items, strict=True))
    wanted = dict(zip(expected.keys, expected.items, strict=True))
    # An object's private fields are its writer's own to name, so they count only where both objects have them.
    unshared = given.keys() ^ wanted.keys()
    if not all(expected.kind != "dict" and isinstance(key, v.Text) and key.value[:1] == "_" for key in unshared):
        return problem("values.keys")
    if unshared and not (given.keys() & wanted.keys()):
        return _compare_sequences(v.Items("list", actual.items), v.Items("list", expected.items), standard)
    wrong = sum(compare(given[key], item, standard) is not None for key, item in wanted.items() if key in given)
    return problem("values.elements", Gap.VALUES, every=wrong == len(given), column="") if wrong else None
