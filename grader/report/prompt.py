"""An exercise's prose as HTML that needs nothing else: formulas are MathML, and figures are inlined."""

import base64
import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

MAX_FIGURE_BYTES = 5_000_000
_FIGURE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_MARKUP = re.compile(r"(<!--.*?(?:-->|\Z)|<[^<>]*>)", re.DOTALL)
_PLAIN_TAG = re.compile(r"</?(b|br|code|details|em|i|kbd|strong|sub|summary|sup|u)\s*/?>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s(src|alt)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)


def render_prompt(markdown: str, folder: Path) -> Markup:
    """Figures' paths are relative to `folder`. Headings move down a level, below the page's own title."""
    # As in Pandoc, "$5 and $10" is money: a formula has no space inside its dollars, and no digit beside them.
    parser = MarkdownIt("commonmark", renderer_cls=_Renderer).enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _render_formula)
    tokens = parser.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h2" if token.tag in ("h1", "h2") else "h3"
        elif style := token.attrs.pop("style", None):  # A column's alignment, in a form that a strict policy allows.
            token.attrs["align"] = str(style).removeprefix("text-align:")
    return Markup(parser.renderer.render(tokens, parser.options, {"folder": folder}))


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        description = self.renderInlineAsText(tokens[idx].children, options, env)
        return _figure(str(tokens[idx].attrs["src"]), description, env["folder"])

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        # Following a link must not replace the exercise, least of all inside an LMS's frame.
        tokens[idx].attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
        return self.renderToken(tokens, idx, options, env)

    def html_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "".join(_authors_html(piece, env["folder"]) for piece in _MARKUP.split(tokens[idx].content))

    html_block = html_inline


def _authors_html(piece: str, folder: Path) -> str:
    """Comments are the author's private notes. Pictures and a few harmless tags work; the rest stays text."""
    if piece.startswith("<!--"):
        return ""
    if _PLAIN_TAG.fullmatch(piece):
        return piece
    if piece.lower().startswith("<img"):
        given = {name.lower(): html.unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(piece)}
        return _figure(given.get("src", ""), given.get("alt", ""), folder)
    return escape(html.unescape(piece))


def _figure(source: str, description: str, folder: Path) -> str:
    if source.startswith(("https://", "http://")):  # Loading it would tell another site who is studying.
        link = Markup('<a href="{}" target="_blank" rel="noopener noreferrer">{}</a>')
        return link.format(source, description or source)
    inlined = source if source.startswith("data:image/") else _inlined(folder / unquote(source))
    if inlined is None:
        return Markup('<span class="missing-figure">{}</span>').format(description or source)
    return Markup('<img src="{}" alt="{}">').format(inlined, description)


def _inlined(path: Path) -> str | None:
    try:
        kind = _FIGURE_TYPES.get(path.resolve().suffix.lower())
        if kind is None or not path.is_file() or path.stat().st_size > MAX_FIGURE_BYTES:
            return None
        return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
    except (OSError, ValueError):
        return None


def _render_formula(renderer: RendererHTML, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
    latex = tokens[idx].content.strip()
    display = "inline" if tokens[idx].type == "math_inline" else "block"
    try:
        math = convert_to_element(latex.replace("{aligned}", "{align*}"), display=display)
    except Exception:  # The library's errors share no base class.
        return Markup("<code>{}</code>").format(latex)
    # The library's own serializer leaves `<` in \text{...} unescaped, and its tree holds character references.
    for element in math.iter():
        element.attrib = {name: value for name, value in element.items() if name not in ("href", "style", "class")}
        element.text = html.unescape(element.text or "")
        if element.tag == "mtext":
            element.text = re.sub(r"\\([%_&#$])", r"\1", element.text)
            # MathML takes text for white space, and would drop the gaps in \text{SST} - \text{SSE}.
            element.tag = "mi"
            element.attrib.setdefault("mathvariant", "normal")
        elif element.tag == "mover" and element[-1].text == "\N{MACRON}":
            element.set("accent", "true")  # Else the bar of a mean floats far above its letter.
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)
