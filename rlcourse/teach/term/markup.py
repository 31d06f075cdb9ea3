"""Markdown, maths and code as HTML that needs no script and no network."""

import html
import re
import textwrap
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from rlcourse.teach.grading import pictures

# Longer text is shown as it was typed, which takes time in proportion to its length.
MAX_MARKDOWN = 20_000
MAX_FORMULA = 2_000
MACROS = re.compile(
    r"\\(def|(re)?new(command|environment))(?![a-z])"
)  # They can expand without end.
# In Jupyter these are typed with two backslashes, and elsewhere with one.
BRACKETED = re.compile(r"(?s)\\{1,2}(?:\((.+?)\\{1,2}\)|\[(.+?)\\{1,2}\])")
MAX_OUTPUT = 5_000
# MathML's other attributes can carry links and styles.
ATTRIBUTES = re.compile(
    r"display(style)?|mathvariant|stretchy|fence|form|accent(under)?|[lr]space|linethickness"
    r"|movablelimits|scriptlevel|columnalign|(min|max)size|width"
)


@lru_cache(maxsize=4096)
def maths(latex: str, display: bool) -> str:
    """MathML, or the LaTeX as text if it cannot be converted."""
    if len(latex) <= MAX_FORMULA and not MACROS.search(latex):
        source = re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", latex)
        source = re.sub(r"\\(?:begin|end)\{equation\*?\}", "", source)
        source = re.sub(r"\\arg(?![a-z])", r"\\operatorname{arg}", source)
        try:
            formula = convert_to_element(source, display="block" if display else "inline")
            return _mathml(formula).replace("<math", f'<math alttext="{html.escape(latex)}"', 1)
        except Exception:  # The converter's errors share no base class.
            pass
    return f"<code>{html.escape(latex)}</code>"


def _mathml(element: Element) -> str:
    """The converter's own output does not escape text, so `\\text{<script>}` would run."""
    attributes = "".join(
        f' {name}="{html.escape(value)}"'
        for name, value in element.attrib.items()
        if ATTRIBUTES.fullmatch(name)
    )
    variant = element.get("mathvariant", "").replace("-", " ")
    text = html.escape("".join(_styled(c, variant) for c in html.unescape(element.text or "")))
    return f"<{element.tag}{attributes}>{text}{''.join(map(_mathml, element))}</{element.tag}>"


def _styled(letter: str, variant: str) -> str:
    """Chromium ignores `mathvariant`, so a bold or script letter must be its own character."""
    name = re.sub(r"LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    for styled in (f"MATHEMATICAL {variant} {name}", f"{variant} {name}") if variant else ():
        with suppress(KeyError):
            return unicodedata.lookup(styled)
    return letter


def _bracketed_maths(state: Any, silent: bool) -> bool:
    """LaTeX's own delimiters. Markdown would take their backslashes for escapes."""
    found = BRACKETED.match(state.src, state.pos, min(state.posMax, state.pos + MAX_FORMULA))
    if found and not silent:
        token = state.push("math_inline" if found[1] else "math_inline_double", "math", 0)
        token.content = found[1] or found[2]
    state.pos = found.end() if found else state.pos
    return bool(found)


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """A page travels alone, so a link to a neighbouring file would be dead."""
    if not tokens[index].attrs["href"].startswith(("https://", "http://")):
        del tokens[index].attrs["href"]
    return str(renderer.renderToken(tokens, index, options, env))


def _picture(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Only a picture that the text itself holds is shown: a page fetches nothing."""
    attributes = tokens[index].attrs
    attributes["src"] = _inlined(attributes["src"], env.get("attachments", {}))
    if attributes["src"].startswith("data:image/"):
        return str(renderer.image(tokens, index, options, env))
    return f"<em>[picture: {html.escape(tokens[index].content)}]</em>"


def _inlined(address: str, attachments: Any) -> str:
    """The picture itself, if it is among the attachments."""
    bundle = attachments.get(unquote(address).removeprefix("attachment:"), {})
    kind = next((kind for kind in pictures.KINDS if kind in bundle), None)
    return f"data:{kind};base64,{''.join(bundle[kind])}" if kind else address


def _renderer(allow_html: bool) -> MarkdownIt:
    renderer = MarkdownIt("commonmark", {"html": allow_html}).enable(["table", "strikethrough"])
    renderer.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, options: maths(latex, options["display_mode"]),
    )
    renderer.use(amsmath_plugin, renderer=lambda latex: maths(latex, True))
    renderer.inline.ruler.before("escape", "bracketed_maths", _bracketed_maths)
    renderer.add_render_rule("link_open", _link)
    renderer.add_render_rule("image", _picture)
    return renderer


_PYTHON, _SPANS = PythonLexer(), HtmlFormatter(nowrap=True)
_COURSE, _ANSWER = _renderer(allow_html=True), _renderer(allow_html=False)


def course_markdown(text: str, attachments: Any = None) -> Markup:
    """The course's own Markdown, whose HTML (folded hints) is kept."""
    page = _COURSE.render(text, {"attachments": attachments or {}})
    source = r"""(?<=\bsrc=["'])(?!data:)[^"']+"""  # of a picture written as HTML
    return Markup(re.sub(source, lambda found: _inlined(found[0], attachments or {}), page))


def markdown(text: str, attachments: Any = None) -> Markup:
    """Markdown that anyone may have written. Its HTML stays text."""
    if len(text) > MAX_MARKDOWN:
        return Markup('<pre class="typed">{}</pre>').format(text)
    return Markup(_ANSWER.render(text, {"attachments": attachments or {}}))


@lru_cache(maxsize=1024)
def code(source: str) -> Markup:
    """Python with its comments, strings and keywords marked."""
    if len(source) > MAX_MARKDOWN:
        return Markup.escape(source)
    return Markup(highlight(source, _PYTHON, _SPANS).rstrip("\n"))


def student_cell(cell: dict[str, Any]) -> Markup:
    if cell["cell_type"] == "markdown":
        text = markdown(cell["source"], cell.get("attachments"))
        return Markup('<div class="written">{}</div>').format(text)
    return Markup("<pre>{}</pre>").format(code(cell["source"]))


def course_cell(cell: dict[str, Any]) -> Markup:
    if cell["cell_type"] == "markdown":
        return course_markdown(cell["source"], cell.get("attachments"))
    return student_cell(cell)


def outputs(cell: dict[str, Any], is_ours: bool = False) -> Markup:
    """What a code cell drew and printed, as pictures and plain text."""
    shown = Markup()
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        if "image/png" in data:
            picture = Markup('<img alt="A figure" src="data:image/png;base64,{}">')
            shown += picture.format("".join(data["image/png"]))
        elif is_ours and "text/markdown" in data:
            shown += course_markdown("".join(data["text/markdown"]))
        elif output.get("output_type") == "error":
            shown += _printed(f"{output.get('ename')}: {output.get('evalue')}")
        elif not (is_ours and len(data) > 1):  # such as a slider, whose text is of no use
            shown += _printed("".join(output.get("text") or data.get("text/plain", "")))
    return shown


def _printed(text: str) -> Markup:
    text = text[:MAX_OUTPUT] + "\n…" * (len(text) > MAX_OUTPUT)
    return Markup('<pre class="output">{}</pre>').format(text.rstrip()) if text else Markup()


def explanation(message: str) -> Markup:
    """The grader's plain text, with its lines kept and the indented ones in monospace."""
    shown = Markup()
    for is_indented, lines in groupby(message.splitlines(), lambda line: line[:1].isspace()):
        text = textwrap.dedent("\n".join(lines))
        if is_indented:
            shown += Markup('<pre class="case">{}</pre>').format(text)
        else:
            parts = enumerate(re.split(r"`([^`\n]+)`", text))
            spans = (Markup("<code>{}</code>").format(p) if n % 2 else p for n, p in parts)
            shown += Markup('<div class="message">{}</div>').format(Markup().join(spans))
    return shown
