"""What a solution calls its answer: the caption that it prints, or else the last function that it applies.

The names of its variables are never used, so renaming them changes no verdict.
"""

import ast

from grader import trees
from grader.compare.vocabulary import statistics_in
from grader.evidence import values as v
from grader.expect.solution import Solution
from grader.expect.target import AnswerNames

_WRAPPERS = ("round", "float", "int", "item", "str", "print", "display")


def of(solution: Solution) -> AnswerNames:
    *earlier, last = solution.statements() or [ast.Pass()]
    definitions = {
        target.id: statement.value
        for statement in earlier
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }
    parts = _shown_parts(last.value, definitions) if isinstance(last, ast.Expr) else []
    names = [_name_of(part) for part in parts]
    printed = [each for each in solution.shown_last() if each.seen.kind == "printed"]
    captions = [each.caption.words for each in printed if not isinstance(each.value, v.Text)]
    if any(map(statistics_in, captions)):
        names = captions
    return AnswerNames("".join(names)) if len(names) < 2 else AnswerNames(parts=tuple(names))


def _shown_parts(node: ast.expr, definitions: dict[str, ast.expr]) -> list[ast.expr]:
    """The expressions whose values are shown: `Y.min()` and `Y.max()` for `print("Ends:", round(Y.min()), top)`."""
    inner: list[ast.expr]
    match node:
        case ast.Constant():
            return []
        case ast.Name(name) if name in definitions:
            return _shown_parts(definitions[name], {key: each for key, each in definitions.items() if key != name})
        case ast.Tuple(inner) | ast.List(inner) | ast.JoinedStr(inner):
            pass
        case ast.FormattedValue(value):
            inner = [value]
        case ast.Call(ast.Attribute(owner), arguments) if trees.function_name(node) in _WRAPPERS:
            inner = arguments[:1] if getattr(owner, "id", "") == "np" else [owner]
        case ast.Call(ast.Name(name), arguments) if name in _WRAPPERS:
            inner = arguments
        case _:
            return [node]
    return [part for each in inner for part in _shown_parts(each, definitions)]


def _name_of(node: ast.expr) -> str:
    match node:
        case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
            return name
        case ast.Call(_, [*_, ast.Constant(float(share))]) if trees.function_name(node) == "quantile":
            return f"{100 * share:g}%"
    return trees.function_name(node)
