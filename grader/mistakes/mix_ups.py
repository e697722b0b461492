"""Variations in which a column, group, variable, function or number of the student's stands in for the solution's.

There are too many of these to try them all, so the student's code says which are worth a run.
"""

import ast
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from grader import trees
from grader.compare.problem import Problem, problem
from grader.exercise.analysis import code_lines
from grader.trees import rewritten

# Run after the solution, it lists the sets of words that can be mistaken for one another, each after its kind.
VOCABULARY = """
def _vocabulary(variables):
    from numbers import Number
    from pandas import DataFrame
    tables = [value.iloc[:5000, :300] for value in variables.values() if isinstance(value, DataFrame)]
    columns = [column for table in tables for _, column in table.items()]
    found = {("column", *sorted({column.name for column in columns if isinstance(column.name, str)}))}
    for column in columns:
        labels = {label for label in column.tolist() if isinstance(label, str)} if column.dtype.kind == "O" else ()
        if 1 < len(labels) <= 60 and max(map(len, labels)) <= 60:
            found.add(("group", *sorted(labels)))
    kinds = {name: Number if isinstance(value, Number) else type(value) for name, value in variables.items()}
    for kind in set(kinds.values()) - {type(_vocabulary), type(__import__("sys"))}:
        found.add(("name", *(name for name in kinds if kinds[name] is kind and name[0] != "_")))
    return sorted(found)[:100]
vocabulary_ = _vocabulary(dict(globals()))
"""
_FAMILIES = {
    "function": (
        "mean median mode sum count size nunique min max std var sem skew cumsum prod",
        "pdf pmf cdf sf ppf isf", "statistic pvalue slope intercept rvalue stderr", "ttest_ind ttest_rel mannwhitneyu",
        "pearsonr spearmanr kendalltau", "percentile quantile", "floor ceil", "params pvalues tvalues bse",
        "resid fittedvalues", "ssr ess centered_tss mse_resid rsquared fvalue f_pvalue", "isna notna", "isnull notnull",
        "any all", "ffill bfill", "loc iloc", "idxmax idxmin argmax argmin", "lower upper title", "cut qcut",
        "year month day dayofweek hour", "choice permutation",
    ),
    "setting": (
        "index columns all", "two-sided greater less", "left right inner outer", "pearson spearman kendall",
        "first last",
    ),
}  # fmt: skip
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})(?![\w.])")
_COMMENT = re.compile(r"""#[^"']*$""")
_REPEATS = re.compile(r"\b(?:while|range|size|linspace|repeat|zeros|ones)\b")  # Another number may take for ever.
_MAX_CODE, _MAX_NUMBERS, _MAX_PLACES = 20_000, 8, 3


class MixUp(NamedTuple):
    kind: str
    meant: str
    used: str


class MixUps:
    """Of one solution."""

    def __init__(self, solution: str, starter: str, vocabulary: list[tuple[str, ...]]) -> None:
        self._tree, self._given = trees.parse(solution), frozenset(code_lines(starter))
        lines = solution.split("\n")
        self._nodes = [
            node
            for statement in self._tree.body
            if not self._given.issuperset(code_lines("\n".join(lines[statement.lineno - 1 : statement.end_lineno])))
            for node in ast.walk(statement)
        ]
        fixed = {id(part) for node in self._nodes for part in _not_to_vary(node)}
        self._nodes = [node for node in self._nodes if id(node) not in fixed]
        families = [(kind, *words.split()) for kind in _FAMILIES for words in _FAMILIES[kind]]
        self._sets = [
            (kind, own, words)
            for kind, *words in (*vocabulary, *families)
            if (own := [word for word in words if self._places(kind, word)])
        ]
        numbers = (node.value for node in self._nodes if _is_number(node) and not _REPEATS.search(solution))  # type: ignore[attr-defined]
        self._numbers = list(dict.fromkeys(map(repr, numbers)))

    def suggested_by(self, code: str) -> list[MixUp]:
        """The likeliest first: those in which the student has a word that the solution lacks, and lacks its word."""
        text = "\n".join(_COMMENT.sub("", line) for line in code_lines(code[:_MAX_CODE]) if line not in self._given)
        ranks: dict[MixUp, int] = {}
        for kind, own, words in self._sets:
            written = [word for word in words if word in text and _pattern(word).search(text)]
            for meant, used in itertools.product(own, written):
                if meant != used:
                    ranks[MixUp(kind, meant, used)] = (meant in written) + (used in own)
        values = {float(number): number for number in _NUMBER.findall(text)}
        strays = [number for value, number in values.items() if value not in map(float, self._numbers)]
        for meant, used in itertools.product(self._numbers, strays[-_MAX_NUMBERS:]):
            ranks[MixUp("number", meant, used)] = 1 + (float(meant) in values)
        return sorted(ranks, key=ranks.__getitem__)

    def variations(self, mix_up: MixUp) -> Iterator[tuple[str, Problem]]:
        """The two words exchanged, then the one replaced throughout, then in each place alone."""
        kind, meant, used = mix_up
        places, others = self._places(kind, meant), self._places(kind, used)
        if others:
            exchanged = self._source(kind, places + others, {meant: used, used: meant})
            yield exchanged, problem("mistakes.names", first=used, second=meant)
        for some in [places, *([place] for place in places if 1 < len(places) <= _MAX_PLACES)]:
            yield self._source(kind, some, {meant: used}), problem(f"mistakes.{kind}", name=used)

    def _source(self, kind: str, places: list[ast.AST], words: dict[str, str]) -> str:
        return ast.unparse(rewritten(self._tree, {id(node): _with(node, kind, words) for node in places}))

    def _places(self, kind: str, word: str) -> list[ast.AST]:
        return [node for node in self._nodes if _holds(node, kind, word)]


def _not_to_vary(node: ast.AST) -> list[ast.expr]:
    """Decimal places have a message of their own. Storing in another column looks the same as doing nothing."""
    match node:
        case ast.Call(ast.Name("round") | ast.Attribute(_, "round" | "around"), arguments, options):
            return list(filter(_is_number, [*arguments, *(option.value for option in options)]))
        case ast.Subscript(_, ast.Constant() as column, ast.Store()):
            return [column]
    return []


def _holds(node: ast.AST, kind: str, word: str) -> bool:
    if kind == "name":
        return isinstance(node, ast.Name) and node.id == word and isinstance(node.ctx, ast.Load)
    if kind == "number":
        return _is_number(node) and node.value == float(word)  # type: ignore[attr-defined]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        is_expression = any(sign in node.value for sign in "~=<>")  # A formula or a query.
        return node.value == word or (is_expression and word in node.value and bool(_pattern(word).search(node.value)))
    return kind in ("column", "function") and isinstance(node, ast.Attribute) and node.attr == word


def _with(node: ast.AST, kind: str, words: dict[str, str]) -> ast.expr:
    if isinstance(node, ast.Name):
        return ast.Name(words[node.id], ast.Load())
    if isinstance(node, ast.Attribute) and kind == "function":
        return ast.Attribute(node.value, words[node.attr], ast.Load())
    if isinstance(node, ast.Attribute):
        return ast.Subscript(node.value, ast.Constant(words[node.attr]), ast.Load())
    assert isinstance(node, ast.Constant)
    if isinstance(node.value, str):
        return ast.Constant(_pattern(*words).sub(lambda found: words[found[0]], node.value))
    new = next(used for meant, used in words.items() if float(meant) == node.value)
    return ast.Constant(int(new) if new.isdigit() else float(new))


def _is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float) and abs(node.value) < 1e15  # type: ignore[arg-type]


def _pattern(*words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})(?!\w)")
