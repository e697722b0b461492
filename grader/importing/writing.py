"""An assignment as the text of an exercise."""

import re
import shlex
from collections.abc import Iterator

import yaml
from markdown_it import MarkdownIt

from grader.importing.assignment import Assignment, CodeCell, Prose, TestCase, TestedQuestion, WrittenQuestion

_SECONDS_FOR_A_CELL, _MEGABYTES = 120, 2048  # Otter has no limits, and nbgrader's time is for a kernel on a laptop.
_FENCE_WITH_WORDS = re.compile(
    r"^([ \t>]*(?:```+|~~~+)) ?(python3?|py|text|markdown)[ \t]+\S.*", re.MULTILINE | re.IGNORECASE
)


def exercise_text(assignment: Assignment, title: str, files: list[str]) -> str:
    # These tools let a student type an answer, such as the number of a choice, so twin data must not object.
    settings = {"title": title, "files": files, "timeout": _SECONDS_FOR_A_CELL, "memory": _MEGABYTES, "twins": False}
    front = yaml.safe_dump(
        {key: value for key, value in settings.items() if value != []}, sort_keys=False, allow_unicode=True
    )
    return "\n\n".join([f"---\n{front}---", *_blocks(assignment)]) + "\n"


def _blocks(assignment: Assignment) -> Iterator[str]:
    for part in assignment.parts:
        match part:
            case Prose(text) if text.strip():
                yield _as_prose(text)
            case CodeCell(text, is_answer) if text.strip():
                yield _fenced("python" if is_answer else "python given" + " raises" * part.raises, text)
            case TestedQuestion(id, starter, solution, tests):
                yield from [_fenced("python starter", starter)] * bool(starter.strip())
                if solution:
                    yield _fenced(f"python solution id={shlex.quote(id)} hints", solution)
                for place, test in enumerate(tests):
                    yield _test(test, "" if place or solution else f" id={shlex.quote(id)}")
            case WrittenQuestion(id, points, starter, model_answer, is_code):
                yield from [_fenced("python starter", starter)] * bool(starter.strip())
                role = "python solution manual" if is_code else "text solution"
                yield _fenced(f"{role} id={shlex.quote(id)} points={points:g}", model_answer)


def _test(test: TestCase, id: str) -> str:
    hint = f" hint={shlex.quote(' '.join(test.hint.split()))}" if test.hint.strip() else ""
    return _fenced(f"python test{id}{' hidden' * test.hidden} points={test.points:.12g}{hint}", test.source)


def _fenced(info: str, code: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
    return "\n".join(filter(None, [f"{fence}{info}", code.strip("\n"), fence]))


def _as_prose(text: str) -> str:
    """A cell's Markdown ends with the cell, so a fence that it leaves open is closed. No fence gets a role."""
    text = _FENCE_WITH_WORDS.sub(r"\1\2", text)
    last = MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text
