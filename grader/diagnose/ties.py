"""Rewrites code to meet its rows in another order, which changes a "top five" whose fifth and sixth are equal."""

import ast
import re

from grader.diagnose.variations import rewritten

_METHODS = ("nlargest", "nsmallest", "idxmax", "idxmin", "sort_values", "value_counts")
RANKS = re.compile("|".join(_METHODS))
_SETTLING_OPTIONS = {"keep", "kind", "sort", "axis", "inplace"}  # They say how ties fall, or a copy would not do.
AS_IT_IS, REVERSED = ":", "::-1"
_SHUFFLES = tuple(f"sorted(range(len(rows)), key=lambda row: hash(({seed}, row)))" for seed in range(200))
SHUFFLED, SHUFFLED_MORE = _SHUFFLES[:10], _SHUFFLES[10:]


def with_rows_in(source: str, order: str) -> str:
    """`order` is what stands in `rows.iloc[...]`."""
    tree = ast.parse(source)
    reorder = ast.parse(f"lambda rows: rows.iloc[{order}] if hasattr(rows, 'iloc') else rows", mode="eval").body
    changes: dict[int, ast.AST] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(rows, method), arguments, options) if method in _METHODS:
                is_ranked = any(getattr(part, "attr", "") in _METHODS for part in ast.walk(rows))
                if is_ranked or _SETTLING_OPTIONS & {option.arg for option in options}:
                    continue
                # The default sort orders ties by what the processor offers, so it differs from one machine to the next.
                stable = [ast.keyword("kind", ast.Constant("stable"))] if method == "sort_values" else []
                called = ast.Attribute(ast.Call(reorder, [rows], []), method, ast.Load())
                changes[id(node)] = ast.Call(called, arguments, options + stable)
    return ast.unparse(rewritten(tree, changes)) if changes else source
