"""Other ways to write a solution that keep its meaning. An exercise that rejects one of them is brittle."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from grader import trees
from grader.exercise.analysis import names_bound

_NUMPY = '__import__("numpy")'
# Each is a pattern, in which A, B and C stand for any expression, and another way to say it.
_SAME_MEANING = (
    ("A.mean()", "A.sum() / A.count()"),
    ("A.std()", "A.var() ** 0.5"),
    ("A.var()", "A.std() ** 2"),
    ("A.median()", "A.quantile(0.5)"),
    ("A.quantile(B)", f"{_NUMPY}.nanpercentile(A, 100 * B)"),
    ("np.mean(A)", "sum(A) / len(A)"),
    ("mean(A)", "sum(A) / len(A)"),
    ("sd(A)", f"{_NUMPY}.std(A, ddof=1)"),
    ("var(A)", f"{_NUMPY}.var(A, ddof=1)"),
    ("np.sqrt(A)", "A ** 0.5"),
    ("A ** 2", "A * A"),
    ("(A - B) / A", "1 - B / A"),
    ("A > B", "B < A"),
    ("A >= B", "B <= A"),
    ("len(A)", "A.shape[0]"),
    ("A.head(B)", "A.iloc[:B]"),
    ("A.nlargest(B, C)", "A.sort_values(C, ascending=False).head(B)"),
    ("A.nsmallest(B, C)", "A.sort_values(C).head(B)"),
    ("A.sort_values(B, ascending=False)", "A.sort_values(B).iloc[::-1]"),
    ("A.idxmax()", "A.sort_values().index[-1]"),
    ("A.value_counts()", "A.groupby(A).size().sort_values(ascending=False)"),
    ("tally(A)", "A.value_counts()"),
    ("favstats(A)", "A.describe()"),
    ("cor(A, B)", f"{_NUMPY}.corrcoef(A, B)[0, 1]"),
    ("A.corr(B)", f"{_NUMPY}.corrcoef(A, B)[0, 1]"),
    ("lm(A, B)", '__import__("statsmodels.formula.api").formula.api.ols(A, B).fit()'),
    ("confint(A)", "A.conf_int()"),
    ("plt.hist(A)", '__import__("pandas").Series(A).plot.hist()'),
    ("plt.scatter(A, B)", 'plt.plot(A, B, "o")'),
)
_OTHER_ENDINGS = ('print("Answer:", ({}))', "my_answer = {}")
_MAX_REWRITINGS = 12


@dataclass(frozen=True)
class Rewriting:
    source: str
    change: str  # For the author.


def rewritings(solution: str, kept_names: set[str], shows_answer: bool) -> list[Rewriting]:
    """`kept_names` are those that the question gives or asks for. Some rewritings will not run, and mean nothing."""
    tree = trees.parse(solution)
    found = [*_renamed(tree, kept_names), *(_with_other_endings(tree) if shows_answer else ())]
    for pattern, other in _SAME_MEANING:
        for node in ast.walk(tree):
            if (parts := _match(trees.expression(pattern), node)) is not None:
                new = _filled(other, parts)
                change = f"`{ast.unparse(node)}` written as `{ast.unparse(new)}`".replace("__import__('numpy')", "np")
                found.append(Rewriting(ast.unparse(trees.rewritten(tree, {id(node): new})), change))
    return found[:_MAX_REWRITINGS]


def _renamed(tree: ast.Module, kept_names: set[str]) -> Iterator[Rewriting]:
    assigned = (target for each in tree.body if isinstance(each, ast.Assign) for target in each.targets)
    names = {name for target in assigned for name in names_bound(target)} - kept_names
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in names]
    if nodes:
        renamed = trees.rewritten(
            tree, {id(node): ast.Name(f"v{sorted(names).index(node.id)}_", node.ctx) for node in nodes}
        )
        yield Rewriting(ast.unparse(renamed), f"other names for {', '.join(sorted(names))}")


def _with_other_endings(tree: ast.Module) -> Iterator[Rewriting]:
    *earlier, last = tree.body
    for ending in _OTHER_ENDINGS if isinstance(last, ast.Expr) and trees.function_name(last.value) != "print" else ():
        lines = [*map(ast.unparse, earlier), ending.format(ast.unparse(last))]
        yield Rewriting("\n".join(lines), f"the last line written as `{ending.format('...')}`")


def _match(pattern: ast.AST, node: ast.AST) -> dict[str, ast.AST] | None:
    """What A, B and C stand for, if the node has the pattern's form."""
    parts: dict[str, ast.AST] = {}

    def fits(wanted: object, given: object) -> bool:
        if isinstance(wanted, ast.Name) and wanted.id in ("A", "B", "C") and isinstance(given, ast.expr):
            return ast.dump(parts.setdefault(wanted.id, given)) == ast.dump(given)
        if isinstance(wanted, list) and isinstance(given, list):
            return len(wanted) == len(given) and all(map(fits, wanted, given))
        if isinstance(wanted, ast.AST) and type(wanted) is type(given):
            return all(fits(getattr(wanted, name, None), getattr(given, name, None)) for name in wanted._fields)
        return wanted == given

    return parts if fits(pattern, node) else None


def _filled(template: str, parts: dict[str, ast.AST]) -> ast.AST:
    tree = trees.expression(template)
    slots = {id(node): parts[node.id] for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in parts}
    filled: ast.AST = trees.rewritten(tree, slots)
    return filled
