"""The templates. A course overrides any of them, or any one sentence, in a `templates` folder beside its exercises."""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from grader.compare.problem import Problem
from grader.errors import GraderError
from grader.resources import TEMPLATES

_CODE = re.compile(r"`([^`\n]+)`")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"([\\`*_{}\[\]<>#|~$&!])")


class Wording:
    def __init__(self, course_folder: Path | None = None) -> None:
        own = course_folder / "templates" if course_folder else None
        self._folders = (own.resolve(), TEMPLATES) if own and own.is_dir() else (TEMPLATES,)
        self._environment = _environment(self._folders) if len(self._folders) > 1 else _our_environment()
        self._macros: dict[str, Callable[..., str]] = {}

    def load(self, *templates: str) -> None:
        """Compiles our templates before they are needed."""
        for template in templates:
            _our_environment().get_template(template)

    def say(self, key: str, /, **facts: object) -> str:
        """`key` is `file.macro`, in templates/messages/."""
        try:
            if key not in self._macros:
                self._macros[key] = self._find_macro(*key.split("."))
            return printable(" ".join(self._macros[key](**facts).split()))
        except (jinja2.TemplateError, TypeError) as error:
            raise _fault(f"the message {key}", error) from error

    def sentences(self, problems: Iterable[Problem]) -> str:
        return " ".join(filter(None, (self.say(each.key, **each.facts) for each in problems)))

    def render(self, template: str, /, **context: object) -> str:
        try:
            return self._environment.get_template(template).render(context)
        except jinja2.TemplateError as error:
            raise _fault(template, error) from error

    def _find_macro(self, file: str, name: str) -> Callable[..., str]:
        for environment in (self._environment, _our_environment()):
            macro: Callable[..., str] | None = getattr(
                environment.get_template(f"messages/{file}.txt").module, name, None
            )
            if macro is not None:
                return macro
        raise jinja2.UndefinedError(f"messages/{file}.txt has no macro {name}")


def printable(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub("\ufffd", text)


def _fault(what: str, error: Exception) -> GraderError:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return GraderError(f"{error.filename}:{error.lineno}: {error.message}")
    return GraderError(f"{what} could not be made from its template: {error}")


def _prose(message: str) -> Markup:
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(message))))


def _markdown(message: str) -> str:
    """Code stays between its backticks, and nothing else is markup."""
    parts = _CODE.split(message)
    return "".join(f"`{part}`" if index % 2 else _MARKDOWN.sub(r"\\\1", part) for index, part in enumerate(parts))


def _environment(folders: tuple[Path, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=jinja2.select_autoescape(("html", "svg", "xml")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        prose=_prose, markdown=_markdown, printable=printable, points=lambda n: f"{round(n, 2):g}"
    )
    return environment


@functools.cache
def _our_environment() -> jinja2.Environment:
    return _environment((TEMPLATES,))
