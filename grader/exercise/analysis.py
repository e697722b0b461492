"""What can be read off the author's code without running it."""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterable


def parse_or_nothing(source: str) -> ast.Module:
    """A starter need not parse."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(source)
    return ast.Module([], [])


def code_lines(source: str) -> list[str]:
    """The lines that do something, without their indentation."""
    return [line for line in map(str.strip, source.splitlines()) if line and not line.startswith("#")]


def names_read(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def names_bound(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
    return names


def names_changed(tree: ast.AST) -> set[str]:
    """Those bound, those written into, and those whose method is called for its effect, as in `found.append(x)`."""
    names = names_bound(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            names |= names_read(node.value)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            names |= names_read(node.value.func)
    return names


def needed_for(names: Iterable[str], statements: list[ast.stmt], modules: Iterable[str] = ()) -> list[bool]:
    """For each statement, whether the final values of `names` can depend on it. Calls do not change `modules`."""
    wanted, inert, needed = set(names), set(modules), []
    for statement in reversed(statements):
        changed = names_bound(statement) | (names_changed(statement) - inert)
        needed.append("*" in changed or not wanted.isdisjoint(changed))
        if needed[-1]:
            wanted = _wanted_before(statement, wanted)
    return needed[::-1]


def earlier_cells_needed(earlier: list[str], code: str, names: Iterable[str], setup: str) -> list[bool]:
    """For each earlier cell, whether `code`, or the variables `names` after it, can depend on it."""
    cells, own = [ast.parse(source).body for source in earlier], parse_or_nothing(code).body
    everything = [*ast.parse(setup).body, *(statement for cell in cells for statement in cell)]
    modules = {name for each in everything if isinstance(each, ast.Import) for name in names_bound(each)}
    wanted = set(names)
    for statement in reversed(own):
        wanted = _wanted_before(statement, wanted)
    # A function may read a variable that is assigned after it is defined.
    wanted.update(*(names_read(each) for each in everything + own if isinstance(each, ast.FunctionDef)))
    flags = iter(needed_for(wanted, [statement for cell in cells for statement in cell], modules))
    return [any([next(flags) for _ in cell]) for cell in cells]  # noqa: C419 (each flag must be taken)


def _wanted_before(statement: ast.stmt, wanted: set[str]) -> set[str]:
    replaced = map(names_bound, statement.targets) if isinstance(statement, ast.Assign) else ()
    updated = (names_bound(node.target) for node in ast.walk(statement) if isinstance(node, ast.AugAssign))
    return wanted.difference(*replaced).union(names_read(statement), *updated)


def asks_for_order(solution: str, name: str | None) -> bool:
    """Whether the solution sorts on its way to the variable `name`, or to its last statement."""
    statements = ast.parse(solution).body
    last = [] if name or not statements else [statements.pop()]
    needed = needed_for([name] if name else [read for part in last for read in names_read(part)], statements)
    route = [statement for statement, is_needed in zip(statements, needed, strict=True) if is_needed] + last
    methods = {node.attr for statement in route for node in ast.walk(statement) if isinstance(node, ast.Attribute)}
    return any(method.startswith("sort_") or method in ("nlargest", "nsmallest") for method in methods)


def relies_on_starter(solution: str, starter: str, known: set[str]) -> bool:
    """Whether the solution goes on from the starter without repeating it."""
    tree = ast.parse(solution)
    undefined = names_read(tree) - names_bound(tree) - known - set(dir(builtins))
    return not undefined.isdisjoint(names_bound(parse_or_nothing(starter)))


def given_opening(solution: str, starter: str) -> str:
    """The solution's first statements, as far as the starter has them too."""
    given, lines, end = set(code_lines(starter)), solution.split("\n"), 0
    for statement in ast.parse(solution).body:
        if not given.issuperset(code_lines("\n".join(lines[statement.lineno - 1 : statement.end_lineno]))):
            break
        end = statement.end_lineno or end
    return "".join(f"{line}\n" for line in lines[:end])


def only_sets_columns(source: str, table: str | None) -> bool:
    """Whether the code assigns to columns of `table`, and neither picks its columns nor takes any away."""
    is_set = table and re.search(rf"^{table}\[[^\[\]\n]+\] *=[^=]", source, re.MULTILINE)
    return bool(is_set) and not re.search(r"\b(?:drop|del|pop|filter)\b|\[\[|\.i?loc\[:", source)
