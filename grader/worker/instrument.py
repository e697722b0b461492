"""Rewrites a statement so that its operators and calls report to `Sites`.

Results are wrapped and functions are not: a proxy would add a frame, which breaks `df.query("a > @cut")` and formulas.
"""

import ast
import copy
from typing import Any

from grader.worker.sites import Sites, Spot
from grader.worker.syntax import call_hook, constant, located

_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=",
    ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_REPEATED = (ast.For, ast.While, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LEAVES = (ast.Name, ast.Constant, ast.pattern, ast.operator, ast.expr_context, ast.alias)


class Instrument:
    """Leaves the tree that it is given unchanged, so that code in a loop can fall back on its plain form."""

    def __init__(self, sites: Sites, cell: int, has_imports: bool) -> None:
        self._sites, self._cell = sites, cell
        self._watches_every_call = bool(sites.plan.functions) or has_imports  # Any name may then be an alias.

    def rewrite(self, node: Any, repeated: bool = False) -> Any:
        if isinstance(node, list):
            return [self.rewrite(item, repeated) for item in node]
        if isinstance(node, _LEAVES) or not isinstance(node, ast.AST):
            return node
        repeated = repeated or isinstance(node, _REPEATED)
        new: Any = located(
            type(node)(*[self.rewrite(getattr(node, name, None), repeated) for name in node._fields]), node
        )
        if isinstance(node, ast.BinOp | ast.Compare):
            sign = _SYMBOLS.get(type(node.op if isinstance(node, ast.BinOp) else node.ops[0]))
            if sign in self._sites.plan.operators:
                number, spot = self._add_spot(node.left, sign)
                return _switched(spot, call_hook("@operator", number, new), node if repeated else None)
        elif isinstance(node, ast.Call):
            spelling = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            if self._watches_every_call or spelling in self._sites.operator_of:
                return self._call(node, new, spelling, repeated)
        elif isinstance(node, ast.AugAssign) and (sign := _SYMBOLS.get(type(node.op))) in self._sites.plan.operators:
            return self._update(new, sign)
        return new

    def _update(self, node: ast.AugAssign, sign: str) -> ast.stmt:
        if any(isinstance(part, ast.Call) for part in ast.walk(node.target)):  # It could not be read again safely.
            return node
        stored = copy.copy(node.target)
        stored.ctx = ast.Load()
        number, spot = self._add_spot(node.target, sign)
        record = ast.Assign([ast.Name("@recorded", ast.Store())], call_hook("@operator", number, stored))
        when_on = ast.If(
            ast.Name(spot.switch, ast.Load()), [record, ast.Delete([ast.Name("@recorded", ast.Del())])], []
        )
        return ast.fix_missing_locations(located(ast.If(ast.Constant(True), [node, when_on], []), node))

    def _call(self, plain: ast.Call, node: ast.Call, spelling: str, repeated: bool) -> ast.expr:
        number, spot = self._add_spot(plain.func, spelling)
        spot.written = plain
        node.func = call_hook("@begin", number, node.func)
        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = call_hook("@argument", number, constant(index, plain), argument.value)
            else:
                node.args[index] = call_hook("@argument", number, constant(index, plain), argument)
        for index, option in enumerate(node.keywords, len(node.args)):
            option.value = call_hook("@argument", number, constant(index, plain), option.value)
        return _switched(spot, call_hook("@end", number, node), plain if repeated else None)

    def _add_spot(self, before: ast.expr, spelling: str) -> tuple[ast.expr, Spot]:
        """A site stands where `before` ends: at the operator, or at the call's opening parenthesis."""
        spots = self._sites.spots
        site = (self._cell, before.end_lineno or 1, before.end_col_offset or 0)
        spots.append(Spot(site, f"@on{len(spots)}", spelling))
        return constant(len(spots) - 1, before), spots[-1]


def _switched(spot: Spot, recording: ast.expr, plain: ast.expr | None) -> ast.expr:
    if plain is None:
        return recording
    return located(ast.IfExp(located(ast.Name(spot.switch, ast.Load()), plain), recording, plain), plain)
