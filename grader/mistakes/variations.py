"""Derives from any solution the mistakes that a beginner might make in writing it, one change at a time."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

from grader import trees
from grader.compare.problem import Problem, problem
from grader.exercise.analysis import code_lines, names_bound
from grader.trees import function_name, rewritten

_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**", ast.BitAnd: "&",
    ast.BitOr: "|", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_CONFUSED: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Div, ast.Add), ast.Div: (ast.Mult, ast.FloorDiv),
    ast.Pow: (ast.Mult,), ast.BitAnd: (ast.BitOr,), ast.BitOr: (ast.BitAnd,), ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE), ast.Gt: (ast.GtE, ast.Lt), ast.GtE: (ast.Gt, ast.LtE), ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}  # fmt: skip
_PRECEDENCE: dict[type, int] = {ast.Add: 1, ast.Sub: 1, ast.Mult: 2, ast.Div: 2, ast.FloorDiv: 2, ast.Pow: 3}
_LOOKALIKES = {
    "sum": ("mean",), "mean": ("sum", "median"), "median": ("mean",), "var": ("std", "sd"), "std": ("var",),
    "sd": ("var",), "min": ("max",), "max": ("min", "idxmax"), "idxmax": ("max", "idxmin"), "idxmin": ("min", "idxmax"),
    "head": ("tail",), "tail": ("head",), "nlargest": ("nsmallest",), "nsmallest": ("nlargest",), "cov": ("corr",),
    "corr": ("cov",), "log": ("log10",), "log10": ("log",), "nunique": ("count",), "sse": ("mse",), "rmse": ("mse",),
    "mse": ("sse", "rmse"), "b0": ("b1",), "b1": ("b0",), "shuffle": ("resample",), "resample": ("shuffle",),
    "rsquared": ("rsquared_adj",), "rsquared_adj": ("rsquared",), "r_squared": ("adj_r_squared",),
    "adj_r_squared": ("r_squared",), "pvalue": ("statistic",), "statistic": ("pvalue",),
}  # fmt: skip
_STEPS = {
    "sqrt": "mistakes.no_root",
    "abs": "mistakes.no_absolute",
    "square": "mistakes.no_square",
    "exp": "mistakes.step",
    "log": "mistakes.step",
    "dropna": "mistakes.step",
    "query": "mistakes.unfiltered",
}
_MODULES = {"np", "numpy", "math", "statistics", "pd", "stats"}
# The likeliest first, since the first that fits is the one named.
_ORDER = (
    "divides_by_n", "divides_by_n_less_1", "parentheses", "no_root", "no_square", "no_absolute", "absolute_for_square",
    "swapped", "inverted", "lookalike", "count", "overwritten", "early_return", "step", "option", "arguments", "name",
    "names", "operator", "every_row", "unfiltered",
)  # fmt: skip

Change = tuple[ast.AST, Problem]


@dataclass(frozen=True)
class Variation:
    source: str
    problem: Problem
    line: str  # The changed statement.
    is_own: bool  # It varies the solution, and not an accepted answer.


def vary(sources: list[str], starter: str) -> list[Variation]:
    """`sources` are the solution and then the accepted answers. The starter's own lines are varied last."""
    given = set(code_lines(starter))
    ranked: dict[str, tuple[tuple[bool, bool, int], Variation]] = {}
    for number, source in enumerate(sources):
        lines, tree = source.split("\n"), trees.parse(source)
        for index, statement in enumerate(tree.body):
            is_given = given.issuperset(code_lines("\n".join(lines[statement.lineno - 1 : statement.end_lineno])))
            if isinstance(statement, ast.While) or (is_given and number):  # A changed loop may never end.
                continue
            for changed, why in _changed_statements(statement, tree.body[:index]):
                text = "\n".join([*lines[: statement.lineno - 1], changed, *lines[statement.end_lineno :]])
                if any(other is not statement and other.lineno == statement.lineno for other in tree.body):
                    text = "\n".join(changed if other is statement else ast.unparse(other) for other in tree.body)
                rank = (is_given, number > 0, _ORDER.index(why.key.partition(".")[2]))
                if text not in ranked or rank < ranked[text][0]:
                    ranked[text] = (rank, Variation(text, why, changed, number == 0))
    return [variation for _, variation in sorted(ranked.values(), key=lambda pair: pair[0])]


def _changed_statements(statement: ast.stmt, earlier: list[ast.stmt]) -> Iterator[tuple[str, Problem]]:
    original, bound = ast.unparse(statement), names_bound(statement)
    nests_names = any(isinstance(node, ast.comprehension | ast.NamedExpr) for node in ast.walk(statement))
    called = {id(part) for node in ast.walk(statement) if isinstance(node, ast.Call) for part in _callee(node)}
    variables = [
        n
        for n in ast.walk(statement)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load) and id(n) not in called
    ]
    names = list(dict.fromkeys(node.id for node in variables))
    formulas = {
        step.targets[0].id: step.value
        for step in earlier
        if isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name) and isinstance(step.value, ast.BinOp)
    }
    edits: list[tuple[dict[int, ast.AST], Problem]] = []
    for node in ast.walk(statement):
        edits += [({id(node): new}, why) for new, why in _changes(node, formulas)]
    for node in variables if len(names) <= 5 else ():
        edits += [
            ({id(node): ast.Name(other, ast.Load())}, problem("mistakes.name", name=other))
            for other in names
            if other != node.id
        ]
    for first, second in [(a, b) for a in names for b in names if a < b and len(names) <= 4]:
        swap = {
            id(n): ast.Name(first if n.id == second else second, ast.Load())
            for n in variables
            if n.id in (first, second)
        }
        edits.append((dict(swap), problem("mistakes.names", first=first, second=second)))
    for replacements, why in edits:
        tree = rewritten(statement, replacements)
        if (changed := ast.unparse(tree)) != original and (not nests_names or names_bound(tree) == bound):
            yield changed, why


def _callee(call: ast.Call) -> list[ast.expr]:
    owner = getattr(call.func, "value", None)
    return [call.func, owner] if isinstance(owner, ast.Name) and owner.id in _MODULES else [call.func]


def _changes(node: ast.AST, formulas: dict[str, ast.BinOp]) -> Iterator[Change]:
    if isinstance(node, ast.BinOp):
        yield from _without_parentheses(node, formulas)
        yield from _changed_operation(node)
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        for other in _CONFUSED.get(type(node.ops[0]), ()):
            yield ast.Compare(node.left, [other()], node.comparators), problem("mistakes.operator", sign=_SIGNS[other])
    elif isinstance(node, ast.Call):
        yield from _changed_call(node)
    elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        yield from _unfiltered(node)
    elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        for name in _LOOKALIKES.get(node.attr, ()):
            yield ast.Attribute(node.value, name), problem("mistakes.lookalike", used=name, meant=node.attr)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value in _LOOKALIKES:
        for name in _LOOKALIKES[node.value]:
            yield ast.Constant(name), problem("mistakes.lookalike", used=name, meant=node.value)
    elif isinstance(node, ast.For | ast.FunctionDef):
        yield from _changed_loop(node)


def _changed_loop(node: ast.For | ast.FunctionDef) -> Iterator[Change]:
    match node:
        case ast.FunctionDef(body=[*before, ast.For() as loop, ast.Return() as last]):
            yield _with_body(node, [*before, _with_body(loop, [*loop.body, last])]), problem("mistakes.early_return")
        case ast.For():
            for step in ast.walk(node):
                match step:
                    case ast.AugAssign(ast.Name() as total, ast.Add(), term) | ast.Assign(
                        [ast.Name() as total], ast.BinOp(ast.Name(), ast.Add(), term)
                    ):
                        overwriting = ast.copy_location(ast.Assign([total], term), step)
                        yield rewritten(node, {id(step): overwriting}), problem("mistakes.overwritten")


def _with_body(node: ast.For | ast.FunctionDef, body: list[ast.stmt]) -> ast.stmt:
    changed = copy.copy(node)
    changed.body = body
    return changed


def _unfiltered(node: ast.Subscript) -> Iterator[Change]:
    rows, *columns = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
    is_joined = isinstance(rows, ast.BinOp | ast.UnaryOp) and isinstance(rows.op, ast.BitAnd | ast.BitOr | ast.Invert)
    if is_joined or isinstance(rows, ast.Compare) or function_name(rows) in ("isin", "between"):
        every = ast.Tuple([ast.Slice(), *columns]) if columns else ast.Slice()
        yield ast.Subscript(node.value, every), problem("mistakes.unfiltered")


def _without_parentheses(node: ast.BinOp, formulas: dict[str, ast.BinOp]) -> Iterator[Change]:
    """Also where the solution has a variable for what the student would put in parentheses."""
    level = _PRECEDENCE.get(type(node.op))
    sides = [formulas.get(getattr(side, "id", ""), side) for side in (node.left, node.right)]
    loose = [
        isinstance(side, ast.BinOp) and level is not None and _PRECEDENCE.get(type(side.op), 9) < level + is_right
        for is_right, side in enumerate(sides)
    ]
    for dropped in ((True, False), (False, True), (True, True)):
        if all(is_loose or not drop for is_loose, drop in zip(loose, dropped, strict=True)):
            left, right = (
                ast.unparse(side) if drop else f"({ast.unparse(side)})"
                for side, drop in zip(sides, dropped, strict=True)
            )
            yield (
                trees.expression(f"{left} {_SIGNS[type(node.op)]} {right}"),
                problem("mistakes.parentheses"),
            )


def _changed_operation(node: ast.BinOp) -> Iterator[Change]:
    operator, number = type(node.op), getattr(node.right, "value", None)
    if operator is ast.Sub:
        yield ast.BinOp(node.right, node.op, node.left), problem("mistakes.swapped")
    if operator is ast.Div:
        yield ast.BinOp(node.right, node.op, node.left), problem("mistakes.inverted")
        if _is_count(node.right):
            fewer = ast.BinOp(node.right, ast.Sub(), ast.Constant(1))
            yield ast.BinOp(node.left, node.op, fewer), problem("mistakes.divides_by_n_less_1")
    if operator is ast.Pow and number == 2:
        yield node.left, problem("mistakes.no_square")
        yield ast.Call(ast.Name("abs", ast.Load()), [node.left], []), problem("mistakes.absolute_for_square")
    elif operator is ast.Pow:
        yield node.left, problem("mistakes.no_root" if number == 0.5 else "mistakes.step")
    elif operator is ast.Sub and _is_count(node.left) and isinstance(number, int):
        yield node.left, problem("mistakes.divides_by_n" if number == 1 else "mistakes.count")
        for other in {number - 1, number + 1} - {0}:
            yield ast.BinOp(node.left, node.op, ast.Constant(other)), problem("mistakes.count")
    elif operator in _SIGNS:
        yield node.right if isinstance(node.left, ast.Constant) else node.left, problem("mistakes.step")
    for other_operator in _CONFUSED.get(operator, ()):
        yield (
            ast.BinOp(node.left, other_operator(), node.right),
            problem("mistakes.operator", sign=_SIGNS[other_operator]),
        )


def _is_count(node: ast.expr) -> bool:
    name = getattr(node, "id", None) or getattr(node, "attr", None) or function_name(node)
    return name.lower() in ("n", "len", "count", "size", "nobs") or name.startswith("n_")


def _changed_call(node: ast.Call) -> Iterator[Change]:
    name = function_name(node)
    is_method = isinstance(node.func, ast.Attribute) and len(_callee(node)) == 1
    operand = node.func.value if is_method else next(iter(node.args), None)  # type: ignore[attr-defined]
    if name in _STEPS and operand is not None:
        yield operand, problem(_STEPS[name])
    if name in ("var", "std", "sd") and operand is not None:
        yield from _other_divisor(node, name, operand)
    if name == "sum" and operand is not None:
        yield ast.Call(ast.Name("len", ast.Load()), [operand], []), problem("mistakes.every_row")
    if name == "mean" and operand is not None:
        yield (
            ast.Call(trees.expression("lambda x: sum(x) / (len(x) - 1)"), [operand], []),
            problem("mistakes.divides_by_n_less_1"),
        )
    if isinstance(node.func, ast.Name):
        for other in _LOOKALIKES.get(name, ()):
            home = "grader.stats" if other not in ("sum", "min", "max", "median") else "numpy"
            function = trees.expression(f"__import__({home!r}, fromlist=['_']).{other}")
            yield ast.Call(function, node.args, node.keywords), problem("mistakes.lookalike", used=other, meant=name)
    if len(node.args) >= 2 and name not in ("print", "round", "range"):
        yield (
            ast.Call(node.func, [node.args[1], node.args[0], *node.args[2:]], node.keywords),
            problem("mistakes.arguments", name=name),
        )
    for option in node.keywords:
        if isinstance(option.value, ast.Constant) and option.arg not in ("ddof", "random_state", "seed"):
            rest = [other for other in node.keywords if other is not option]
            yield ast.Call(node.func, node.args, rest), problem("mistakes.option", name=name)


def _other_divisor(node: ast.Call, name: str, operand: ast.expr) -> Iterator[Change]:
    """Whichever of the two the solution does not use comes out different."""
    rest = [option for option in node.keywords if option.arg != "ddof"]
    for ddof, key in ((0, "mistakes.divides_by_n"), (1, "mistakes.divides_by_n_less_1")):
        function, arguments = node.func, node.args
        if isinstance(node.func, ast.Name):
            function, arguments = trees.expression(f"__import__('numpy').{name.replace('sd', 'std')}"), [operand]
        yield ast.Call(function, arguments, [*rest, ast.keyword("ddof", ast.Constant(ddof))]), problem(key)
