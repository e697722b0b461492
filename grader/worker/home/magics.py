"""IPython's syntax, turned into Python by IPython's own transformer. A cell of plain Python never loads IPython."""

import ast
import os
import re
import shlex
from pathlib import Path
from typing import Any

_CELL_MAGIC = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+)(.*)\n?")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "python", "python3"}
_TIMER_OPTIONS = r"(?:-[nr]\s*\d+\s+|-[a-z]\s+)*"
_TIMED = re.compile(rf"^([ \t]*(?:[\w, ]+=[ \t]*)?)%(?:timeit|time|prun)[ \t]+{_TIMER_OPTIONS}", re.MULTILINE)
_BARE_COMMAND = re.compile(r"^(?=(?:pip3?|conda|mamba) install\b)", re.MULTILINE)
_SILENT = re.compile(r"matplotlib|config|(?:re)?load_ext|autoreload|precision|xmode|whos?|pinfo2?|psearch|")
_DOWNLOADS = re.compile(r"\b(?:wget|curl|gdown|git clone|kaggle|unzip|tar|gunzip)\b")


def parse(source: str, filename: str) -> ast.Module:
    """Parses a cell. Its lines keep their numbers, so that an error is shown at the right one."""
    try:
        # To Python, a pasted `In [1]: x = 2` is an assignment with an annotation.
        return ast.parse(_as_python(source) if source.lstrip().startswith("In [") else source, filename)
    except SyntaxError:
        return ast.parse(_as_python(source), filename)


def _as_python(source: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    if magic := _CELL_MAGIC.match(source):
        name, line, body = magic[1], magic[2].strip(), source[magic.end() :]
        if name not in _RUNS_ITS_BODY:
            return "\n" * magic[0].strip("\n").count("\n") + f"get_ipython().run_cell_magic{name, line, body}"
        source = "\n" * magic[0].count("\n") + body
    # Timed code stays code, so that what it sets and shows is recorded like the rest.
    source = _BARE_COMMAND.sub("!", _TIMED.sub(r"\1", source))
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    return "\n" * blank_lines + str(TransformerManager().transform_cell(source))


class Shell:
    """What `get_ipython()` gives. The commands that are not run are added to `skipped`."""

    def __init__(self, namespace: dict[str, Any], skipped: list[str]) -> None:
        self.user_ns, self._skipped = namespace, skipped
        self.skipped_a_download = False

    def run_line_magic(self, name: str, line: str = "") -> str | None:
        if name in ("time", "timeit", "prun"):
            exec(re.sub(_TIMER_OPTIONS, "", line, count=1), self.user_ns)
        elif name == "run" and (path := _last_word(line)) and not path.endswith(".ipynb"):
            exec(compile(Path(path).with_suffix(".py").read_bytes(), path, "exec"), self.user_ns)
        elif name == "cd":
            os.chdir(line.strip("\"' "))
        elif name == "pwd":
            return str(Path.cwd())
        elif not _SILENT.fullmatch(name.lower()):
            self._skipped.append(f"%{name} {line}".strip()[:80])
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in _RUNS_ITS_BODY:
            exec(_as_python(body), self.user_ns)
        elif name in ("writefile", "file"):
            with Path(_last_word(line)).open("a" if {"-a", "--append"} & set(line.split()) else "w") as file:
                file.write(body)
        else:
            self._skipped.append(f"%%{name}")

    def system(self, command: str) -> None:
        self.skipped_a_download |= _DOWNLOADS.search(command) is not None
        self._skipped.append(f"!{command}"[:80])

    def getoutput(self, command: str) -> list[str]:
        if command.strip() == "ls":
            return sorted(path.name for path in Path().iterdir())
        self.system(command)
        return []

    def set_next_input(self, text: str) -> None:
        """`x = len?` asks for this."""


def _last_word(line: str) -> str:
    return "".join(shlex.split(line)[-1:])
