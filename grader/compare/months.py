"""A summary by month says the same whether its months are numbers, names, periods or dates."""

import calendar
import re

from grader.compare import vectors
from grader.evidence import values as v

_NAMES = {names[n].lower(): n for names in (calendar.month_name, calendar.month_abbr) for n in range(1, 13)}
_NUMBERED = re.compile(r"(?:\d{4}-)?(\d\d?)|\d{4}-(\d\d)-\d\dT.*")


def with_months_of(series: v.Series, like: v.Series) -> v.Series:
    """Relabelled, if both have one value for each of the same months. Where `like` names them, that may be the task."""
    ours, theirs = _labels(series), _labels(like)
    by_month = {_month(label): label for label in theirs}
    months = [_month(label) for label in ours]
    if not ours or None in by_month or len(by_month) != len(theirs) or set(months) != set(by_month):
        return series
    if isinstance(theirs[0], v.Text) or _form(ours[0]) == _form(theirs[0]):
        return series
    labels = vectors.from_scalars(tuple(by_month[month] for month in months))
    return v.Series(v.Labels(len(ours), (labels,), like.index.names), series.values) if labels else series


def _labels(series: v.Series) -> list[v.Scalar]:
    is_short = len(series.index.levels) == 1 and len(series.values) <= 12
    return [vectors.element(series.index.levels[0], at) for at in range(len(series.values))] if is_short else []


def _form(label: v.Scalar) -> str:
    return label.kind if isinstance(label, v.Atom) else type(label).__name__


def _month(label: v.Scalar) -> int | None:
    text = label.text if isinstance(label, v.Atom) else str(getattr(label, "value", ""))
    number = int(found[1] or found[2]) if (found := _NUMBERED.fullmatch(text)) else _NAMES.get(text.lower(), 0)
    return number if 1 <= number <= 12 else None
