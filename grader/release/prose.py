"""An exercise's prose as a student gets it: with its figures inside it, and without the author's comments."""

import re
from pathlib import Path

from grader.errors import GraderError
from grader.report.prompt import MAX_FIGURE_BYTES, render_prompt

_PIECES = re.compile(
    r"""(?P<code>^[ ]*(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?^[ ]*(?P=fence)|(?P<ticks>`+)[^`\n]+(?P=ticks))
    |(?P<comment><!--.*?(?:-->|\Z)|^\[[^\]\n]*\]:[ ]*(?:\#|<>)[ ][^\n]*)
    |(?P<lead>!\[(?:[^\[\]]|\[[^\[\]]*\])*\]\([ ]*|<img\s[^<>]*?\bsrc\s*=\s*
        |^\[[^\]\n]+\]:[ ]*(?=\S+\.(?:png|jpe?g|gif|webp|svg)\b))
     (?P<source><[^<>\n]*>|"[^"\n]*"|'[^'\n]*'|(?:[^\s()<>]|\([^\s()]*\))+)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_ELSEWHERE = ("https://", "http://", "data:")


def for_students(markdown: str, exercise: Path) -> str:
    """Figures become data: addresses, since Colab shows neither attachments nor files beside a notebook."""

    def rewrite(piece: re.Match[str]) -> str:
        if not piece["lead"]:
            return piece["code"] or ""
        source = piece["source"].strip("<>\"'")
        if source.startswith(_ELSEWHERE):
            return piece[0]
        return piece[0].removesuffix(piece["source"]) + piece["source"].replace(source, _inlined(source, exercise))

    return _PIECES.sub(rewrite, markdown).strip("\n")


def _inlined(source: str, exercise: Path) -> str:
    found = re.search(r'src="(data:[^"]+)"', render_prompt(f"![](<{source}>)", exercise.parent))
    if found is None:
        raise GraderError(
            f"{exercise}: the figure {source!r} is missing, or is not a PNG, JPEG, GIF, WebP or SVG file "
            f"of at most {MAX_FIGURE_BYTES // 10**6} MB"
        )
    return found[1]
