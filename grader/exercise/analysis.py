"""What can be read off the author's code without running it."""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterable

from grader import trees

_STRING_OR_COMMENT = re.compile(r"""("[^"\n]{0,500}"|'[^'\n]{0,500}')|#.*""")


def parse_or_nothing(source: str) -> ast.Module:
    """A starter need not parse."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return trees.parse(source)
    return ast.Module([], [])


def code_lines(source: str) -> list[str]:
    """The lines that do something, without their indentation or comments."""
    return [line for line in map(str.strip, without_comments(source).splitlines()) if line]


def is_copy_of(lines: set[str], others: set[str]) -> bool:
    """Whether two cells have most of their lines in common."""
    return 2 * len(lines & others) > max(len(lines), len(others))


def without_comments(source: str) -> str:
    """By the text alone, so it is safe on students' code. Line numbers stay as they are."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", source) if "#" in source else source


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
    cells, own = [trees.parse(source).body for source in earlier], parse_or_nothing(code).body
    everything = [*trees.parse(setup).body, *(statement for cell in cells for statement in cell)]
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


def relies_on_starter(solution: str, starter: str, known: set[str]) -> bool:
    """Whether the solution goes on from the starter without repeating it."""
    tree = trees.parse(solution)
    undefined = names_read(tree) - names_bound(tree) - known - set(dir(builtins))
    return not undefined.isdisjoint(names_bound(parse_or_nothing(starter)))


def given_opening(solution: str, starter: str) -> str:
    """The solution's first statements, as far as the starter has them too."""
    given, end = shapes_in(starter), 0
    for statement in trees.parse(solution).body:
        if trees.shape_of(ast.walk(statement)) not in given:
            break
        end = statement.end_lineno or end
    return "".join(f"{line}\n" for line in solution.split("\n")[:end])


def shapes_in(source: str) -> frozenset[int]:
    """The shape of each statement, nested ones too. Of a starter that does not parse, each line that does counts."""
    tree = parse_or_nothing(source)
    parsed = [tree] if tree.body else [parse_or_nothing(line) for line in code_lines(source)]
    statements = (node for each in parsed for node in ast.walk(each) if isinstance(node, ast.stmt))
    return frozenset(trees.shape_of(ast.walk(statement)) for statement in statements)


def closing_look(solution: str) -> str | None:
    """The variable that the last statement only looks at, as `table.head()` does."""
    last = trees.parse(solution).body[-1:]
    return trees.looked_at(last[0].value) if last and isinstance(last[0], ast.Expr) else None


def table_changed_and_glanced_at(solution: str) -> str | None:
    """`table`, for a solution such as `table["z"] = ...` and then `table.head()`, whose work is the new column."""
    *earlier, last = trees.parse(solution).body or [ast.Pass()]
    if not isinstance(last, ast.Expr) or not trees.is_glance(last.value):
        return None
    table = trees.looked_at(last.value)
    stores = (node for each in earlier for node in ast.walk(each) if isinstance(node, ast.Subscript))
    is_changed = any(isinstance(node.ctx, ast.Store) and getattr(node.value, "id", "") == table for node in stores)
    return table if is_changed and not any(table in names_bound(each) for each in earlier) else None
