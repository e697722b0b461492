"""An Otter master: the notebook, with solutions and tests, that `otter assign` takes."""

import ast
import re
from typing import Any

import msgspec
import yaml

from grader.errors import GraderError
from grader.exercise.analysis import parse_or_nothing
from grader.importing.assignment import Assignment, CodeCell, Prose, WrittenQuestion, without_magics
from grader.importing.otter_tests import Case, function_as_test, with_points
from grader.importing.source import SourceCell, SourceNotebook

_DELIMITER = re.compile(r"#\s*(ASSIGNMENT CONFIG|(?:BEGIN|END) (?:QUESTION|PROMPT|SOLUTION|TESTS))\s*$", re.IGNORECASE)
_FENCED = re.compile(r"\A```otter\n(.*)\n```\s*\Z", re.DOTALL)
_IGNORED = re.compile(r"\s*##?\s*IGNORE\s*(?:##)?\s*(?:\n|$)", re.IGNORECASE)
_HIDDEN = re.compile(r"\A\s*##?\s*HIDDEN\b.*\n?", re.IGNORECASE)
_TEST_CONFIG = re.compile(
    r"""\A\s*(?:\"{3}|'{3})\s*# ?BEGIN TEST CONFIG\n(.*?)(?:\"{3}|'{3});?\s*# ?END TEST CONFIG\n?""", re.DOTALL
)
_REGION = re.compile(
    r"""\s*(?:(?:\"{3}|'{3});?\s*)?#\s*(BEGIN|END) (SOLUTION|PROMPT)( NO PROMPT)?\s*$""", re.IGNORECASE
)
_MARKED_LINE = re.compile(r"\s*#\s*(SOLUTION NO PROMPT|SOLUTION|SEED)\s*$", re.IGNORECASE)
_ASSIGNED = re.compile(r"\s*(?:[\w.,\[\]\"'() ]+?\s*=(?!=)\s*)?")
_MAX_CONFIG = 20_000


def is_master(notebook: SourceNotebook) -> bool:
    return any(_delimiter(cell)[0] == "BEGIN QUESTION" for cell in notebook.cells)


def read_master(notebook: SourceNotebook) -> Assignment:
    assignment = Assignment("Otter master")
    if any(re.search(r"# ?SEED\s*$", cell.text, re.MULTILINE) for cell in notebook.cells):
        assignment.lost.append("Lines marked `# SEED`. A test that expects particular random numbers will fail.")
    question: dict[str, Any] | None = None
    blocks: list[tuple[str, SourceCell]] = []  # The question's cells, each with the block that it stands in.
    block = ""
    for cell in notebook.cells:
        word, rest = _delimiter(cell)
        place = f"{notebook.path}, cell {cell.number}"
        if word == "ASSIGNMENT CONFIG":
            _configure(assignment, _config(rest, place))
        elif word and (word == "BEGIN QUESTION") != (question is None):
            raise GraderError(f"{place}: `# {word}` is out of place. Each question has one BEGIN and one END.")
        elif word == "BEGIN QUESTION":
            question, blocks, block = _config(rest, place), [], ""
        elif word == "END QUESTION" and question is not None:
            try:
                _add_question(assignment, question, blocks, place)
            except (ValueError, TypeError, LookupError) as error:
                raise GraderError(f"{place}: the question that ends here cannot be read: {error}") from None
            question = None
        elif word:
            block = word.removeprefix("BEGIN ") if word.startswith("BEGIN") else ""
        elif cell.text.strip() and not _IGNORED.match(cell.text):
            if question is None:
                assignment.parts.append(_part(cell))
            else:
                blocks.append((block, cell))
    if question is not None:
        raise GraderError(f"{notebook.path}: the last question has no `# END QUESTION`.")
    return assignment


def _delimiter(cell: SourceCell) -> tuple[str, str]:
    """The words of a cell such as `# BEGIN QUESTION`, and the lines under them."""
    fenced = _FENCED.match(cell.text) if cell.kind == "markdown" else None
    first, _, rest = (fenced[1] if fenced else cell.text if cell.kind == "raw" else "").partition("\n")
    found = _DELIMITER.match(first.strip())
    return (found[1].upper(), rest) if found else ("", "")


def _config(text: str, place: str) -> dict[str, Any]:
    try:
        # An alias is refused, since a few of them can unfold into gigabytes.
        is_plain = len(text) < _MAX_CONFIG and not any(isinstance(each, yaml.AliasToken) for each in yaml.scan(text))
        if is_plain and isinstance(config := yaml.safe_load(text) or {}, dict):
            return config
    except (yaml.YAMLError, ValueError, RecursionError):
        pass
    raise GraderError(f"{place}: these settings are not plain YAML lines of `key: value`.")


def _configure(assignment: Assignment, config: dict[str, Any]) -> None:
    assignment.files += map(str, files if isinstance(files := config.get("files"), list) else ())
    generate = config["generate"] if isinstance(config.get("generate"), dict) else {}
    lost = {
        "seed": "Otter's seeding of random numbers. A test that expects particular random numbers will fail",
        "plugins": "Otter's plugins",
        "autograder_files": "`autograder_files`, since students' code could read them. Add harmless ones to `files`",
        "config_file": "The settings in `config_file`",
        "points_possible": "`points_possible`: use `grader grade --out-of`",
        "score_threshold": "`score_threshold`",
    }
    assignment.lost += [f"{what}." for key, what in lost.items() if config.get(key) or generate.get(key)]


def _part(cell: SourceCell, is_answer: bool = False) -> Prose | CodeCell:
    if cell.kind != "code":
        return Prose(cell.text)
    starter, solution = _starter_and_solution(cell.text)
    is_answer |= starter != solution  # Whatever is marked as a solution must not reach students as given code.
    return CodeCell(starter, True, solution) if is_answer else CodeCell(starter, raises=cell.raised)


def _add_question(
    assignment: Assignment, config: dict[str, Any], blocks: list[tuple[str, SourceCell]], place: str
) -> None:
    id, is_manual = str(config["name"]), bool(config.get("manual"))
    cases = [_case(cell, place) for block, cell in blocks if block == "TESTS" and cell.kind == "code"]
    words = "\n\n".join(cell.text for block, cell in blocks if block == "SOLUTION" and cell.kind != "code")
    prompt = "\n\n".join(cell.text for block, cell in blocks if block == "PROMPT")
    kept = [(block, cell) for block, cell in blocks if not block or (block == "SOLUTION" and cell.kind == "code")]
    parts = [_part(cell, block == "SOLUTION") for block, cell in kept]
    if cases:
        assignment.add_question(id, parts, with_points(cases, config.get("points"), bool(config.get("all_or_nothing"))))
        assignment.parts += [WrittenQuestion(f"{id}-written", 0, prompt, words)] * is_manual
        return
    answers = [part for part in parts if isinstance(part, CodeCell) and part.is_answer]
    assignment.parts += [part for part in parts if part not in answers]
    starter = "\n\n".join(filter(None, [prompt, *(each.text for each in answers)]))
    model = "\n\n".join(filter(None, [words, *(each.solution for each in answers)]))
    points = config.get("points")
    assignment.parts.append(
        WrittenQuestion(id, float(is_manual if points is None else points), starter, model, bool(answers))
    )


def _case(cell: SourceCell, place: str) -> Case:
    """A test in the OK format expects what its cell showed in the master."""
    text, options = _HIDDEN.sub("", cell.text), {"hidden": _HIDDEN.match(cell.text) is not None}
    if config := _TEST_CONFIG.match(text):
        text, options = text[config.end() :], options | _config(config[1], place)
    statements = parse_or_nothing(text := without_magics(text)).body
    match statements:
        case [*beside, ast.FunctionDef(name) as function, ast.Expr(ast.Call(ast.Name(called)))] if (
            name == called and not cell.output
        ):
            code = function_as_test(function, list(beside))
        case _:
            examples = [">>> " + ast.unparse(each).replace("\n", "\n... ") for each in statements]
            shown = [line or "<BLANKLINE>" for line in cell.output.splitlines()]
            code = "\n".join(examples + shown) if examples else text
    return msgspec.convert(options | {"code": code}, Case, strict=False)


def _starter_and_solution(text: str) -> tuple[str, str]:
    starter, solution = list[str](), list[str]()
    region = ""
    for line in text.split("\n"):
        indent = line[: len(line) - len(line.lstrip())]
        if mark := _REGION.match(line):
            region = mark[2].upper() if mark[1].upper() == "BEGIN" else ""
            starter += [f"{indent}..."] * (region == "SOLUTION" and not mark[3])
        elif region:
            (solution if region == "SOLUTION" else starter).append(line)
        elif mark := _MARKED_LINE.search(line[-80:]):
            solution += [line.removesuffix(mark[0])] * (mark[1].upper() != "SEED")
            target = next(_ASSIGNED.finditer(line))[0]
            is_assignment = parse_or_nothing(f"{target.strip()} 0").body
            starter += [f"{target if is_assignment else indent}..."] * (mark[1].upper() == "SOLUTION")
        elif not re.fullmatch(r"##\s*solution\s*##", line.strip(), re.IGNORECASE):
            starter.append(line)
            solution.append(line)
    return "\n".join(starter), "\n".join(solution)
