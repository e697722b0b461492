"""Assembles a question from the blocks round its solution."""

import ast
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader import trees
from grader.checks.block import BlockError, read_block
from grader.checks.spec import Check, Equal, Subject, Test, leaves
from grader.errors import ExerciseError
from grader.exercise import analysis
from grader.exercise.blocks import Block, suggest
from grader.exercise.spec import Code, Given, Mistake, Question

_OPTIONS = {
    "solution": ("expect", "called", "id", "points", "rtol", "atol", "manual", "hints"),
    "test": ("id", "points", "hidden", "hint"),
    "given": ("raises",),
    "check": ("hidden",),
    "mistake": ("hint",),
}


@dataclass
class QuestionBlocks:
    prompt: str
    starter: str
    solution: Block  # For a question that a test starts, an empty one.
    givens: tuple[Given, ...] = ()
    following: list[Block] = field(default_factory=list)


def check_block(path: Path, block: Block) -> None:
    """Its options are known, and its code parses. A starter, a mistake or given code need not."""
    known = _OPTIONS.get(block.role, ())
    for option in block.options:
        if option not in known:
            cause = f"{option!r} is not an option of a {block.role} block. {suggest(option, known)}"
            raise ExerciseError(path, _fence(block), cause)
    if block.role not in ("starter", "mistake", "given") and "manual" not in block.options:
        try:
            if block.role != "test":
                compile(block.code.source, "<block>", "exec", dont_inherit=True)
            elif not Test(block.code.source).steps:
                raise ExerciseError(path, _fence(block), "this test is empty")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = f"the {block.role} block is not valid Python: {getattr(error, 'msg', error)}"
            raise ExerciseError(path, block.code.place(getattr(error, "lineno", None) or 1), cause) from None


def build_question(path: Path, draft: QuestionBlocks, number: int, known_names: set[str]) -> Question:
    block, options = draft.solution, draft.solution.options
    identifier = options.get("id", f"q{number}")
    if not re.fullmatch(r"\w[\w.-]{0,39}", identifier):
        raise ExerciseError(path, _fence(block), f"an id is up to 40 letters, digits, . _ and -, not {identifier!r}")
    points = _amount(path, block, "points", 1)
    question = Question(
        identifier, draft.prompt, draft.starter, block.code, points, "manual" in options, givens=draft.givens
    )
    if question.manual:
        if draft.following:
            cause = f"a written answer is marked by hand, so it takes no {draft.following[0].role} block"
            raise ExerciseError(path, _fence(draft.following[0]), cause)
        return question
    solution = block.code
    if analysis.relies_on_starter(solution.source, draft.starter, known_names):
        solution = _after(draft.starter.rstrip("\n") + "\n", solution)
    opening = analysis.given_opening(solution.source, draft.starter)
    checks, success = _checks(path, draft)
    own_points = [check.points for check in checks if check.points is not None]
    if "points" not in options and own_points:
        # A solution that only defines a function has no answer, so its optional check will be left out.
        ends_in_a_value = any(isinstance(each, ast.Expr) for each in trees.parse(solution.source).body[-1:])
        has_tests = any(isinstance(check.rule, Test) for check in checks)
        counted = [check for check in checks if not (check.optional and has_tests and not ends_in_a_value)]
        points = round(sum(own_points) + (len(own_points) < len(counted)), 9)
    elif sum(own_points) > points + 1e-9 or (len(own_points) == len(checks) and sum(own_points) < points - 1e-9):
        cause = f"the checks are worth {sum(own_points):g} points, but the question is worth {points:g}"
        raise ExerciseError(path, _fence(block), cause)
    return replace(
        question,
        solution=solution,
        points=points,
        checks=checks,
        success=success,
        accepts=tuple(_whole(b.code, opening) for b in draft.following if b.role == "accept"),
        alternatives=tuple(_whole(b.code, opening) for b in draft.following if b.role == "alternative"),
        called=tuple(filter(None, map(str.strip, options.get("called", "").split(",")))),
        mistakes=tuple(
            Mistake(_whole(b.code, opening), b.options.get("hint")) for b in draft.following if b.role == "mistake"
        ),
        rtol=_amount(path, block, "rtol", question.rtol),
        atol=_amount(path, block, "atol", question.atol),
        by_tests="hints" in options,
        hints=_hints(solution, checks) if "hints" in options else (),
    )


def _hints(solution: Code, checks: tuple[Check, ...]) -> tuple[Equal, ...]:
    """The variables that the solution assigns and a test reads."""
    tested = {name for check in checks if isinstance(check.rule, Test) for name in check.rule.names}
    assigned = (each for each in trees.parse(solution.source).body if isinstance(each, ast.Assign))
    names = dict.fromkeys(name for each in assigned for name in sorted(analysis.names_bound(each) & tested))
    return tuple(Equal(Subject("object", name)) for name in names)


def _checks(path: Path, draft: QuestionBlocks) -> tuple[tuple[Check, ...], str | None]:
    written: list[Check] = []
    tests = [_test(path, block) for block in draft.following if block.role == "test"]
    success = None
    for block in draft.following:
        if block.role == "check":
            try:
                found = read_block(block.code.source, block.code.place, "hidden" in block.options)
            except BlockError as error:
                raise ExerciseError(path, block.code.place(error.line), str(error)) from None
            written, success = written + found.checks, found.success or success
    place = _fence(draft.solution)
    expected = dict.fromkeys(filter(None, map(str.strip, draft.solution.options.get("expect", "").split(","))))
    if bad := [name for name in expected if not name.isidentifier()]:
        raise ExerciseError(path, place, f"expect= lists variables, and {bad[0]!r} cannot be one")
    if "hints" in draft.solution.options and not tests:
        raise ExerciseError(path, place, "with `hints`, tests decide, and this question has no test block")
    # Hidden checks and tests add to the default ones.
    has_defaults = all(check.hidden for check in written) and "hints" not in draft.solution.options
    if has_defaults and (table := analysis.table_changed_and_glanced_at(draft.solution.code.source)):
        expected[table] = None
    compared = {leaf.subject for check in written for leaf in leaves(check.rule) if isinstance(leaf, Equal)}
    covered = {subject.name for subject in compared if subject.kind == "object"}
    checks = [Check(Equal(Subject("object", name)), place) for name in expected if name not in covered]
    if has_defaults and analysis.closing_look(draft.solution.code.source) not in expected:
        checks.append(Check(Equal(Subject("answer")), place, optional=True))
    return (*checks, *written, *tests), success


def _test(path: Path, block: Block) -> Check:
    points = _amount(path, block, "points", 0) if "points" in block.options else None
    return Check(Test(block.code.source, block.options.get("hint")), _fence(block), points, "hidden" in block.options)


def _whole(code: Code, opening: str) -> Code:
    """An accepted answer or a mistake may leave out the lines that the starter gives."""
    given = analysis.names_changed(trees.parse(opening))
    return code if given <= analysis.names_changed(analysis.parse_or_nothing(code.source)) else _after(opening, code)


def _after(opening: str, code: Code) -> Code:
    return replace(code, source=opening + code.source, line=code.line - opening.count("\n"), given=opening.count("\n"))


def _amount(path: Path, block: Block, option: str, default: float) -> float:
    try:
        amount = float(block.options.get(option, default))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < 1e15:
        raise ExerciseError(
            path, _fence(block), f"{option}= needs a number that is 0 or more, not {block.options[option]!r}"
        )
    return int(amount) if amount.is_integer() else amount


def _fence(block: Block) -> int | str:
    return block.code.place(0 if block.code.cell is None else 1)
