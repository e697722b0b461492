"""Reads an exercise from its file, and finds the exercises in a folder."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from grader import trees
from grader.errors import ExerciseError, GraderError
from grader.exercise import analysis
from grader.exercise.blocks import Block, markdown_blocks, notebook_blocks
from grader.exercise.course_files import find_files
from grader.exercise.questions import QuestionBlocks, build_question, check_block
from grader.exercise.settings import FrontMatter, TwinSettings, find_datasets, place_of, read_settings
from grader.exercise.spec import Code, Exercise, Given, Question, Twins

_MAX_BYTES = 50 << 20
_READS_WITH_OPTIONS = re.compile(
    r"\b(?:read_\w+|reader|DictReader|loadtxt|genfromtxt)\([^()]{0,300}"
    r"\b(?:sep|delimiter|decimal|thousands|skiprows|skipfooter|header|encoding|sheet_name)\s*="
)
_HAS_SOLUTION = re.compile(
    rb"(?:```|~~~) ?\w+ +(?:solution|setup|starter|test)\b|\"tags\":\s*\[[^\]]*\"(?:solution\b|test\"[^\]]*id=)"
    rb"|# ?\|.*\b(?:solution\b|test\b.*id=)",
    re.IGNORECASE,
)


def read_exercise(path: Path | str) -> Exercise:
    path = Path(path)
    front = Code("")
    code: dict[str, list[Code]] = {"setup": [], "twin": []}
    drafts: list[QuestionBlocks] = []
    prose: list[str] = []
    starters: list[Code] = []
    givens: list[Given] = []
    for block in _blocks(path):
        if block.role == "settings":
            front = block.code
        elif block.role == "prose":
            prose += [block.code.source.strip("\n")] if block.code.source.strip() else []
        else:
            check_block(path, block)
            if block.role in code:
                code[block.role].append(block.code)
            elif block.role == "starter":
                starters.append(block.code)
            elif block.role == "given":
                givens.append(_given(block, "\n\n".join(prose)))
                prose = []
            elif block.role == "solution" or "id" in block.options:
                drafts.append(_draft(block, "\n\n".join(prose), "\n".join(each.source for each in starters), givens))
                prose, starters, givens = [], [], []
            elif drafts and not starters:
                drafts[-1].following.append(block)
            else:
                advice = ", or needs id= to start a question" * (block.role == "test")
                raise ExerciseError(
                    path, block.code.place(0), f"a {block.role} block belongs after its solution{advice}"
                )
    settings = read_settings(path, front)
    if starters and drafts:
        raise ExerciseError(path, starters[0].place(0), "this starter has no solution after it")
    if not drafts and "# Your answer to " in "".join(prose):
        raise ExerciseError(path, 1, "this is the students' notebook: give the exercise that it was released from")
    if not drafts:
        raise ExerciseError(path, 1, "there is no question: add a block marked `python solution`")
    datasets = find_datasets(path, front, settings.datasets or {})
    entries = [settings.files] if isinstance(settings.files, str) else settings.files
    files = find_files(path, place_of(front, "files"), entries)
    # An exercise that reads a file with options of its own, or has students do so, needs the file as it is.
    sources = [each.source for each in code["setup"] + code["twin"]]
    sources += [text for each in drafts for text in (each.prompt, each.starter, each.solution.code.source)]
    sources += [given.code.source for each in drafts for given in each.givens]
    has_options = any(map(_READS_WITH_OPTIONS.search, sources))
    datasets = {
        name: replace(data, as_saved=has_options or data.path in files.values()) for name, data in datasets.items()
    }
    if settings.personal and not datasets:
        raise ExerciseError(path, place_of(front, "personal"), "`personal` needs a dataset to make each student's from")
    return Exercise(
        id=path.stem,
        path=path,
        title=str(settings.title or path.stem),
        questions=_questions(path, drafts, code["setup"], set(datasets)),
        datasets=datasets,
        setup=tuple(code["setup"]),
        closing="\n\n".join(prose),
        timeout=settings.timeout,
        memory=settings.memory,
        twins=_twins(path, front, settings, code["twin"]),
        personal=settings.personal,
        files=files,
        closing_givens=tuple(givens),
    )


def _given(block: Block, lead: str) -> Given:
    tree = analysis.parse_or_nothing(re.sub(r"(?m)^[%!].*", "", block.code.source))
    return Given(block.code, lead, "raises" in block.options, tuple(sorted(analysis.names_bound(tree))))


def _draft(block: Block, prompt: str, starter: str, givens: list[Given]) -> QuestionBlocks:
    if block.role == "solution":
        return QuestionBlocks(prompt, starter, block, tuple(givens))
    no_solution = Block("solution", replace(block.code, source=""), {"id": block.options["id"], "hints": ""})
    return QuestionBlocks(prompt, starter, no_solution, tuple(givens), [block])


def find_exercises(folder: Path) -> list[Path]:
    """By `order`, then by path. Prose without a solution is passed over; a broken exercise is not."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts) and is_exercise(path)
    ]
    return sorted(paths, key=_order)


def is_exercise(path: Path) -> bool:
    is_candidate = path.suffix.lower() in (".md", ".ipynb") and path.stem.lower() != "readme" and path.is_file()
    try:
        return is_candidate and _HAS_SOLUTION.search(path.read_bytes()) is not None
    except OSError:  # Reading it as an exercise then names the cause, and the others are still found.
        return True


def _order(path: Path) -> float:
    with contextlib.suppress(GraderError):
        first = next(_blocks(path), None)
        if first and first.role == "settings":
            return read_settings(path, first.code).order
    return FrontMatter().order


def _blocks(path: Path) -> Iterator[Block]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ExerciseError(path, 1, f"an exercise's file may hold at most {_MAX_BYTES >> 20} MB")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise GraderError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ExerciseError(path, error.object.count(b"\n", 0, error.start) + 1, "save this file as UTF-8") from None
    return (notebook_blocks if path.suffix.lower() == ".ipynb" else markdown_blocks)(path, text)


def _questions(path: Path, drafts: list[QuestionBlocks], setup: list[Code], known: set[str]) -> tuple[Question, ...]:
    for code in setup:
        known |= analysis.names_bound(trees.parse(code.source))
    questions: dict[str, Question] = {}
    for number, draft in enumerate(drafts, 1):
        known |= {name for given in draft.givens for name in given.binds}
        question = build_question(path, draft, number, known)
        if questions.setdefault(question.id, question) is not question:
            raise ExerciseError(path, draft.solution.code.place(0), f"two questions have the id {question.id}")
        known |= set() if question.manual else analysis.names_bound(trees.parse(question.solution.source))
    return tuple(questions.values())


def _twins(path: Path, front: Code, settings: FrontMatter, code: list[Code]) -> Twins:
    own = settings.twins if isinstance(settings.twins, TwinSettings) else TwinSettings()
    if strangers := own.datasets.keys() - (settings.datasets or {}).keys():
        raise ExerciseError(path, place_of(front, "twins"), f"the twin {min(strangers)!r} is not one of the datasets")
    files = {variable: dataset.path for variable, dataset in find_datasets(path, front, own.datasets).items()}
    return Twins(settings.twins is not False, files, tuple(code), own.agree)
