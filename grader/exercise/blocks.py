"""Splits a Markdown file or a notebook into the same three things: settings, prose, and code with a role."""

import difflib
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from markdown_it import MarkdownIt

from grader.errors import ExerciseError
from grader.exercise.analysis import parse_or_nothing
from grader.exercise.spec import Code

ROLES = ("setup", "twin", "starter", "solution", "check", "accept", "alternative", "mistake", "given", "test")
_PYTHON = ("python", "py", "python3")
_FRONT_MATTER = re.compile(r"\A\s*?---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FENCE_LINE = re.compile(rf"^([ \t>]*(?:```+|~~~+) ?python +(?:{'|'.join(ROLES)})\b)(.*)", re.MULTILINE | re.IGNORECASE)
_BACKTICK = "\ue000"
_OPTION_LINES = re.compile(r"\A(?:\s*# ?\|.*\n?)+")  # Formatters add the space.
_ONE_OPTION = re.compile(
    r"(expect|called|id|points|rtol|atol|hint)\s*[=:]\s*((?!.* (?:expect|called|id|points|rtol|atol)=).*)"
)
_SPACED_OPTION = re.compile(
    r"""(?P<quoted>"[^"]*"|'[^']*')|\bexpect\s*=\s*\w+(?:\s*,\s*\w+)*(?![\w=])|\b(?:called|id|points|rtol|atol|hint)\s*=\s*"""
)
_FLAGS = ("manual", "hidden", "raises", "hints")
_COMMON_WORDS = ("test", "given", "hints", "raises")  # "tests" and "hint" may be an author's own tags.
_MAGIC = re.compile(r"^(?:%[a-z]|!\w).*", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    role: str  # One of ROLES, "prose" or "settings".
    code: Code
    options: dict[str, str] = field(default_factory=dict)


def markdown_blocks(path: Path, text: str) -> Iterator[Block]:
    if settings := _FRONT_MATTER.match(text):
        yield Block("settings", Code(settings[1], text.count("\n", 0, settings.start(1)) + 1))
        text = "\n" * settings[0].count("\n") + text[settings.end() :]
    elif text.lstrip().startswith("---\n") and re.match(r"\s*---\n\w+:", text):
        raise ExerciseError(path, 1, "the front matter has no closing --- line")
    lines, done = text.split("\n"), 0
    # To CommonMark a backtick in a hint means that the line is no fence, which would put the block in the prompt.
    text = _FENCE_LINE.sub(lambda fence: fence[1] + fence[2].replace("`", _BACKTICK), text)
    for token in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(text):
        if token.type == "code_block" and token.map and _FENCE_LINE.search(token.content):
            raise ExerciseError(path, token.map[0] + 1, "this block is indented too far to be a fenced block")
        if token.type != "fence" or not token.map:
            continue
        start, end = token.map
        language, _, rest = " ".join(token.info.replace(_BACKTICK, "`").split(maxsplit=1)).partition(" ")
        is_written = language.lower() in ("text", "markdown") and rest.startswith("solution")
        if language.lower() in ROLES:
            raise ExerciseError(path, start + 1, f"the language comes before the role: ```python {language}")
        if rest and (language.lower() in _PYTHON or is_written):
            if end - start < 2 or not lines[end - 1].strip("> \t").startswith(token.markup):
                raise ExerciseError(path, start + 1, f"this block has no closing {token.markup}")
            if inner := re.search(rf"^{token.markup}python\b", token.content, re.MULTILINE):
                line = start + 2 + token.content.count("\n", 0, inner.start())
                raise ExerciseError(path, start + 1, f"this block has no closing {token.markup} before line {line}")
            role, *words = _split(path, start + 1, rest) or [""]
            yield Block("prose", Code("\n".join(lines[done:start])))
            yield _block(path, start + 1, role, words + ["manual"] * is_written, Code(token.content, start + 2))
            done = end
    yield Block("prose", Code("\n".join(lines[done:])))


def notebook_blocks(path: Path, text: str) -> Iterator[Block]:
    """A role is a tag. Options are tags too, or stand on first lines that start with `#|`."""
    import nbformat

    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        cells = [
            (c["cell_type"], "".join(c["source"]), [*map(str, c["metadata"].get("tags", []))], c)
            for c in notebook["cells"]
        ]
    except Exception as error:  # nbformat raises whatever the damage leads to.
        raise ExerciseError(path, 1, f"this is not a notebook that can be read ({error!s:.100})") from None
    if stored := notebook["metadata"].get("grader"):
        yield Block("settings", Code(json.dumps(stored)))
    for number, (kind, source, tags, cell) in enumerate(cells, 1):
        code = Code(source, 1, number)
        words = [word for tag in tags for word in _words(path, code.place(), tag)]
        if options := _OPTION_LINES.match(source):
            lines = (line.partition("|")[2] for line in options[0].splitlines())
            words += [word for line in lines for word in _words(path, code.place(), line)]
            code = Code(source[options.end() :], options[0].count("\n") + 1, number)
        for word in words:  # A misspelt role would put its cell in the next prompt, for students to read.
            close = difflib.get_close_matches(word.lower(), ROLES + _FLAGS, 1, 0.85)
            if close and close[0] != word.lower() and close[0] not in _COMMON_WORDS:
                raise ExerciseError(path, code.place(), f"{word!r} is not a tag of ours. Did you mean {close[0]}?")
        roles = [word.lower() for word in words if word.lower() in ROLES]
        if len(set(roles)) > 1:
            raise ExerciseError(path, code.place(), f"a cell has one role, not {' and '.join(roles)}")
        if roles:
            known = [word if "=" in word else word.lower() for word in words if "=" in word or word.lower() in _FLAGS]
            if (
                roles[0].lower() not in ("starter", "given", "test")
                and kind == "code"
                and not parse_or_nothing(code.source).body
            ):
                code = replace(code, source=_MAGIC.sub("", code.source))  # Such as `%matplotlib inline`.
            yield _block(path, code.place(), roles[0], known + ["manual"] * (kind == "markdown"), code)
        elif kind == "code":
            yield Block("prose", Code(f"````python\n{source}\n````" if source.strip() else ""))
        elif settings := _FRONT_MATTER.match(source + "\n") if number == 1 or kind == "raw" else None:
            yield Block("settings", Code(settings[1], 2, number))
            yield Block("prose", Code(source[settings.end() :]))
        else:
            yield Block("prose", Code(with_attachments(source, cell.get("attachments") or {})))


def _words(path: Path, place: int | str, text: str) -> list[str]:
    """A tag or a `#|` line holds a fence's words, or one option, whose value then needs no quotes."""
    if not (option := _ONE_OPTION.fullmatch(text.strip())):
        return _split(path, place, text) if "=" in text else text.split()
    name, value = option.groups()
    value = value[1:-1] if value[:1] in ('"', "'") and value[-1] == value[0] else value
    # Jupyter allows no comma in a tag.
    return [f"{name}={','.join(value.replace(',', ' ').split()) if name == 'expect' else value}"]


def with_attachments(source: str, attachments: dict[str, dict[str, str]]) -> str:
    for name, forms in attachments.items():
        for media_type, content in forms.items():
            source = source.replace(f"attachment:{name}", f"data:{media_type};base64,{''.join(content)}")
    return source


def _split(path: Path, place: int | str, words: str) -> list[str]:
    lexer = shlex.shlex(_SPACED_OPTION.sub(_without_spaces, words), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:
        raise ExerciseError(path, place, "a quotation mark in these options is not closed") from None


def _without_spaces(match: re.Match[str]) -> str:
    return match["quoted"] or "".join(match[0].split())


def _block(path: Path, place: int | str, role: str, words: list[str], code: Code) -> Block:
    if role.lower() not in ROLES:
        raise ExerciseError(path, place, f"{role!r} is not a role. {suggest(role, ROLES)}")
    options: dict[str, str] = {}
    for name, _, value in (word.partition("=") for word in words):
        options[name] = f"{options[name]},{value}" if name == "expect" and name in options else value
    return Block(role.lower(), code, options)


def suggest(word: str, known: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(word.lower(), known, 1)
    return f"Did you mean {close[0]}?" if close else f"The choices are: {', '.join(known) or 'none'}."
