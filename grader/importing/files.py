"""The files that go with an assignment. Only those that it names are brought: a folder may hold solutions too."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from grader.exercise.course_files import is_inside
from grader.importing.source import SourceNotebook

_STRING = re.compile(r"""(f?)["']([^"'\n]{1,200})["']""")
_IMPORTED = re.compile(r"^[ \t]*(?:from|import|%run) +([\w., ]{1,200})", re.MULTILINE)
_DATA_FILE = re.compile(r"[\w./ -]+\.(?:csv|tsv|txt|json|xlsx?|parquet|zip|gz|db|sqlite|npy|npz|pkl)")
FIGURE = re.compile(
    r"""!\[[^\]\n]{0,500}\]\(\s*<?([^)\s>]+)>?[^)\n]{0,200}\)|<img\s[^<>]*?\bsrc\s*=\s*["']?([^"'\s>]+)[^<>]*>"""
)


def working_files(notebook: SourceNotebook, listed: Iterable[str]) -> tuple[dict[str, Path], list[str]]:
    """Those that the source lists or that its code names, by their paths. Then the data files that are not there."""
    folder, found, missing = notebook.path.parent, dict[str, Path](), list[str]()
    code = "\n".join(cell.text for cell in notebook.cells if cell.kind == "code")
    # Students write the line that reads the file, when the prompt gives its name.
    in_prose = (name for cell in notebook.cells for name in re.findall(r"[\w./-]+\.\w{2,7}\b", cell.text[:100_000]))
    wanted, tried = [*listed, *_named_in(code), *(n for n in in_prose if _DATA_FILE.fullmatch(n))], set()
    while wanted:
        if (name := os.path.normpath(wanted.pop())) in tried or name == "." or not is_inside(name):
            continue
        tried.add(name)
        for file in _files_at(folder, name):
            found[file.relative_to(folder).as_posix()] = file
            wanted += _named_in(file.read_text("utf-8", "replace")) if file.suffix == ".py" else []
    for line in re.findall(r"\b(?:read\w*|load\w*|ZipFile)\(\s*[\"']([^\"'\n]{1,200})[\"']", code):
        if _DATA_FILE.fullmatch(line) and os.path.normpath(line) not in found and code.count(line) == 1:
            missing.append(line)
    return dict(sorted(found.items())), missing + [name for name in listed if not _files_at(folder, name)]


def figure_name(found: re.Match[str]) -> str | None:
    """The file that a picture in the prose shows. None for one that is on the web, or in the text itself."""
    source = unquote(found[1] or found[2])
    return None if source.startswith(("http://", "https://", "data:")) else source


def _named_in(code: str) -> list[str]:
    """Of `f"data/{year}.csv"`, the folder is taken."""
    texts = [text.partition("{")[0].rpartition("/")[0] if is_f else text for is_f, text in _STRING.findall(code)]
    modules = [each.partition(".")[0] for line in _IMPORTED.findall(code) for each in re.findall(r"[\w.]+", line)]
    return [*texts, *modules, *(f"{name}.py" for name in modules)]


def _files_at(folder: Path, name: str) -> list[Path]:
    """No notebook or test file, and nothing that a link leads to outside the folder."""
    path = folder / name
    try:
        files = [] if not is_inside(name) or name == "tests" else sorted(path.rglob("*")) if path.is_dir() else [path]
        files = [each for each in files if each.is_file() and each.resolve().is_relative_to(folder.resolve())]
    except OSError:  # A string that is too long to be a name.
        return []
    is_hidden = re.compile(r"(?:^|/)(?:\.|__pycache__|tests/)|\.ipynb$").search
    return [each for each in files if not is_hidden(each.relative_to(folder).as_posix())]
