"""The chains of a `check` block. Each method returns a new chain; docs/checks.md is their manual."""

from __future__ import annotations

import math
import pickle
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar

from grader import trees
from grader.checks import spec
from grader.checks.spec import Equal, Exists, Rule, Subject
from grader.evidence.plots import ASPECTS

_Next = TypeVar("_Next", bound="Chain")


@dataclass(frozen=True)
class Chain:
    rules: tuple[Rule, ...] = ()
    last: Rule | None = None  # What the last link asserts if the chain ends there.
    subject: Subject = Subject("answer")  # noqa: RUF009 (it is frozen)
    points: float | None = None
    is_hidden: bool = False
    is_open: bool = True  # The last link only narrows, so the chain cannot end here.

    def worth(self, points: float) -> Self:
        """Gives this check its own points. The other checks share what is left of the question's."""
        return replace(self, points=_amount("worth()", points))

    def hidden(self) -> Self:
        """Counts towards the grade, but does not run in a student's own checks, and is never explained."""
        return replace(self, is_hidden=True)

    def rule(self) -> Rule:
        if self.is_open:
            raise ValueError("this chain asserts nothing: end it with a check such as .check_equal()")
        rules = self.rules + ((self.last,) if self.last else ())
        return rules[0] if len(rules) == 1 else spec.AllOf(rules)

    def _then(self, kind: type[_Next], last: Rule | None, subject: Subject | None = None) -> _Next:
        earlier = self.rules
        if isinstance(self.last, Exists):  # Values are matched wherever they occur, so their number no longer matters.
            earlier += (replace(self.last, subject=replace(self.last.subject, index=None)),)
        elif self.last and not isinstance(self, Answer):
            earlier += (self.last,)
        return kind(earlier, last, subject or self.subject, self.points, self.is_hidden, is_open=last is None)


Chains = Chain | Sequence[Chain]


class Start(Chain):
    """What `ex()` returns."""

    def check_object(self, name: str, undefined_msg: str | None = None, *, missing_msg: str | None = None) -> Focus:
        """The variable `name` exists."""
        subject = self._about("object", _identifier(name))
        return self._then(Focus, Exists(subject, undefined_msg or missing_msg), subject)

    def check_df(self, name: str, undefined_msg: str | None = None, not_df_msg: str | None = None) -> Focus:
        """The variable `name` is a DataFrame."""
        found = self.check_object(name, undefined_msg)
        return found._then(Focus, Exists(found.subject, not_df_msg, "table"))

    def check_answer(
        self,
        incorrect_msg: str | None = None,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        eq_fun: Callable[[Any, Any], object] | None = None,
        aspects: Iterable[str] = (),
    ) -> Answer:
        """The value of the solution's last statement, or its plot, is shown or held in a variable."""
        focus = self._then(Focus, None, self._about("answer"))
        equal = focus.check_equal(incorrect_msg, rtol=rtol, atol=atol, eq_fun=eq_fun, aspects=aspects)
        return self._then(Answer, equal.last, focus.subject)

    def check_operator(self, name: str, index: int | None = None, not_called_msg: str | None = None) -> Operation:
        """The operator ran, however it was spelt. `index` picks one of the solution's uses."""
        if name not in spec.OPERATORS:
            raise ValueError(f"{name!r} is not one of the operators {' '.join(spec.OPERATORS)}")
        subject = self._about("operator", name, index)
        return self._then(Operation, Exists(subject, not_called_msg), subject)

    def check_function(self, name: str, index: int | None = None, not_called_msg: str | None = None) -> Call:
        """A function or method of this name was called, under any alias and from any library."""
        subject = self._about("call", _identifier(str(name).rpartition(".")[2]), index)
        return self._then(Call, Exists(subject, not_called_msg), subject)

    def check_expr(self, expr: str) -> Expression:
        """Evaluates `expr` after the student's code, and after the solution."""
        return self._then(Expression, None, self._about("result", _code(expr, "eval")))

    def check_output_expr(self, expr: str, missing_msg: str | None = None) -> Start:
        """The value of `expr` was printed or displayed."""
        return self._then(Start, Equal(self._about("shown", _code(expr, "eval")), missing_msg, append=False))

    def check_fun_def(
        self, name: str, undefined_msg: str | None = None, no_fundef_msg: str | None = None
    ) -> Definition:
        """The variable `name` is a function."""
        found = self.check_object(name, undefined_msg)
        return found._then(Definition, Exists(found.subject, no_fundef_msg, "function"))

    def check_output(self, regex: str, fixed: bool = False, times: int = 1, missing_msg: str | None = None) -> Start:
        """What was printed or displayed matches `regex`, or contains it when `fixed`."""
        return self._then(Start, spec.Matches("output", _pattern(regex, fixed), _ordinal(times), missing_msg))

    def check_code(self, regex: str, fixed: bool = False, times: int = 1, missing_msg: str | None = None) -> Start:
        """The code, without its comments, matches `regex`, or contains it when `fixed`."""
        return self._then(Start, spec.Matches("source", _pattern(regex, fixed), _ordinal(times), missing_msg))

    def check_library(self, package: str, not_called_msg: str | None = None) -> Start:
        """The student's code imports `package`, or something from it."""
        return self._then(Start, spec.Imports(str(package), not_called_msg))

    def check_error(self, incorrect_msg: str | None = None) -> Start:
        """The code ran without an error."""
        return self._then(Start, spec.NoError(incorrect_msg))

    def check_mc(self, correct: int | str, feedback_msgs: Sequence[str] = ()) -> Start:
        """The last value shown or assigned is this choice: a number from 1, or its letter."""
        is_letter = isinstance(correct, str) and re.fullmatch("[A-Za-z]", correct)
        number = ord(str(correct).lower()) - ord("a") + 1 if is_letter else _ordinal(correct)
        if feedback_msgs and (isinstance(feedback_msgs, str) or number > len(feedback_msgs)):
            raise ValueError("feedback_msgs must be a list with one message for each choice")
        return self._then(Start, spec.Choice(number, tuple(map(str, feedback_msgs))))

    def check_or(self, *alternatives: Chains, incorrect_msg: str | None = None) -> Start:
        """At least one holds. A list of chains is one alternative."""
        return self._combine(spec.AnyOf(_rules(alternatives), incorrect_msg), alternatives)

    def check_not(self, *forbidden: Chains, msg: str | None = None, incorrect_msg: str | None = None) -> Start:
        """None holds."""
        return self._combine(spec.NoneOf(_rules(forbidden), msg or incorrect_msg), forbidden)

    def check_correct(self, check: Chains, diagnose: Chains) -> Start:
        """`check` decides. When it fails, the student reads why `diagnose` fails, if it does."""
        deciding, explaining = _rules((check, diagnose))
        return self._combine(spec.Correct((deciding, explaining)), (check, diagnose))

    def override_solution(self, code: str) -> Start:
        """The rest of the chain compares with `code` in place of the solution."""
        return self._then(Start, None, replace(self.subject, solution=_code(code, "exec")))

    def success_msg(self, msg: str) -> Success:
        """What a student reads on passing."""
        return Success(str(msg), self if self.rules or self.last else None)

    def _about(self, kind: Any, name: str = "", index: int | None = None) -> Subject:
        return Subject(kind, name, None if index is None else _ordinal(index), solution=self.subject.solution)

    def _combine(self, rule: Rule, parts: Sequence[Chains]) -> Start:
        chains = [chain for part in parts for chain in _grouped(part)]
        if any(chain.points is not None for chain in chains):
            raise ValueError("put .worth() on the whole check, not on a part of it")
        combined = self._then(Start, rule)
        return combined.hidden() if any(chain.is_hidden for chain in chains) else combined


class Focus(Chain):
    """A chain that has arrived at a value."""

    def check_equal(
        self,
        incorrect_msg: str | None = None,
        *,
        append: bool = True,
        rtol: float | None = None,
        atol: float | None = None,
        eq_condition: Literal["equivalent", "equal", "identical"] = "equivalent",
        eq_fun: Callable[[Any, Any], object] | None = None,
        eval: bool = True,
        ordered: bool | None = None,
        aspects: Iterable[str] = (),
    ) -> Focus:
        """The value equals the solution's, or `eq_fun(student, solution)` is true."""
        wanted = frozenset([aspects] if isinstance(aspects, str) else aspects)
        if not wanted <= ASPECTS:
            raise ValueError(f"a plot's aspects are {', '.join(sorted(ASPECTS))}")
        if eq_condition not in ("equivalent", "equal", "identical"):
            raise ValueError('eq_condition must be "equivalent", "equal" or "identical"')
        if not eval and self.subject.kind != "argument":
            raise ValueError("eval=False is for arguments, after check_arg()")
        if not (eq_fun is None or callable(eq_fun)) or not isinstance(incorrect_msg, str | None):
            raise ValueError("incorrect_msg must be text, and eq_fun a function")
        rtol = 0 if eq_condition == "identical" else rtol
        equal = Equal(
            replace(self.subject, as_written=not eval),
            incorrect_msg or (self.last.message if isinstance(self, Answer) and isinstance(self.last, Equal) else None),
            append,
            None if rtol is None else _amount("rtol", rtol),
            None if atol is None else _amount("atol", atol),
            same_type=eq_condition != "equivalent",
            ordered=ordered,
            aspects=wanted,
            test=eq_fun,
        )
        return self._then(Focus, equal)

    def check_that(self, predicate: Callable[[Any], object], incorrect_msg: str | None = None) -> Focus:
        """`predicate(value)` is true."""
        if not callable(predicate):
            raise ValueError("check_that() needs a function, such as lambda x: x > 0")
        return self.check_equal(incorrect_msg, append=False, eq_fun=lambda student, solution: predicate(student))

    def check_column(self, col: str, col_missing_msg: str | None = None, *, missing_msg: str | None = None) -> Focus:
        """The table has this column."""
        return self.check_element(col, col_missing_msg or missing_msg)

    def check_element(
        self, el: str | int, el_missing_msg: str | None = None, *, missing_msg: str | None = None
    ) -> Focus:
        """The value has this key, label or field, or this position, from 1."""
        if not isinstance(el, str | int):
            raise ValueError("a column or element is named by text or a whole number")
        subject = replace(self.subject, path=(*self.subject.path, el))
        return self._then(Focus, Exists(subject, el_missing_msg or missing_msg), subject)


class Answer(Focus):
    """Compares the whole answer, unless the chain goes on to say what to compare."""


class Operation(Chain):
    def check_result(self) -> Focus:
        """Goes to the value that it gave."""
        return self._then(Focus, None)


class Call(Operation):
    def check_arg(self, arg: str | int, arg_not_specified_msg: str | None = None) -> Focus:
        """The call has this argument: a parameter's name, or a position from 1. A method's object is the first."""
        subject = replace(self.subject, kind="argument", argument=arg if isinstance(arg, str) else _ordinal(arg))
        return self._then(Focus, Exists(subject, arg_not_specified_msg), subject)


class Expression(Chain):
    def check_result(self, error_msg: str | None = None) -> Focus:
        """Goes to its value."""
        return replace(self._then(Focus, Exists(self.subject, error_msg)), is_open=True)

    def check_output(self, error_msg: str | None = None) -> Focus:
        """Goes to the text that it prints."""
        return replace(self.check_result(error_msg), subject=replace(self.subject, kind="probe-output"))

    def check_error(self, no_error_msg: str | None = None) -> Focus:
        """It raises an exception. Goes to the name of the exception's class."""
        subject = replace(self.subject, kind="raised")
        return self._then(Focus, Exists(subject, no_error_msg), subject)


class Definition(Chain):
    def check_arguments(self, incorrect_number_arguments_msg: str | None = None) -> Definition:
        """It takes as many arguments as the solution's."""
        return self._then(
            Definition, spec.SameParameters(self.subject, Equal(self.subject), incorrect_number_arguments_msg)
        )

    def check_call(self, *arguments: object, **options: object) -> Expression:
        """Calls it with these values. For the exercise's own variables, use `check_expr`."""
        subject = replace(self.subject, kind="result", call=pickle.dumps((arguments, options)))
        return self._then(Expression, None, subject)


@dataclass(frozen=True)
class Success:
    message: str
    chain: Chain | None = None


def _grouped(part: Chains) -> Sequence[Chain]:
    chains: Sequence[Any] = part if isinstance(part, list | tuple) else [part]
    if not chains or not all(isinstance(chain, Chain) for chain in chains):
        raise ValueError("each part must be a chain that starts with ex(), or a list of them")
    return chains


def _rules(parts: Sequence[Chains]) -> tuple[Rule, ...]:
    if not parts:
        raise ValueError("this chain asserts nothing: give it chains to combine")
    return tuple(spec.AllOf(tuple(chain.rule() for chain in _grouped(part))) for part in parts)


def _identifier(name: object) -> str:
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"{name!r} is not a Python name")
    return name


def _ordinal(number: object) -> int:
    if not isinstance(number, int) or number < 1:
        raise ValueError(f"indices and counts are whole numbers from 1, not {number!r}")
    return number


def _amount(what: str, number: object) -> float:
    if not isinstance(number, int | float) or not 0 <= number < math.inf:
        raise ValueError(f"{what} needs a number that is 0 or more, not {number!r}")
    return number


def _pattern(regex: str, fixed: bool) -> str:
    return re.compile(re.escape(regex) if fixed else regex).pattern


def _code(source: str, mode: str) -> str:
    source = textwrap.dedent(source).strip()
    try:
        (trees.expression if mode == "eval" else trees.parse)(source)
    except SyntaxError as error:
        raise ValueError(f"{source!r} is not valid Python: {error.msg}") from None
    return source
