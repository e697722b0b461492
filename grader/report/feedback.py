"""A result as its student reads it."""

from typing import Literal

from grader.report.wording import Wording
from grader.result import Result

_TEMPLATES = {"text": "feedback.txt", "markdown": "feedback.md", "html": "fragment.html", "page": "page.html"}


def render_feedback(
    wording: Wording, result: Result, format: Literal["text", "markdown", "html", "page"], *, title: str = ""
) -> str:
    return wording.render(f"feedback/{_TEMPLATES[format]}", result=result.for_student(), title=title or result.exercise)
