"""Turn lectures into slides: one HTML file each, with its figures and MathJax inside.

Here each cell becomes a list of blocks. In the browser, `slides.js` deals the blocks into slides.
"""

import ast
import html
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers.python import PythonLexer

from rlcourse.errors import CourseError
from rlcourse.teach import links
from rlcourse.teach.publish import files, pages
from rlcourse.teach.publish.figures.lectures import Figures, put_outputs
from rlcourse.teach.publish.outline import Outline

FOLDED_TAGS = {"hide-input", "hide-cell", "remove-input"}  # Jupyter Book's names
_LISTING = re.compile(r"```python\n(.*)\n```", re.DOTALL)
_OBJECT = re.compile(r"\A\[?<.*>\]?\Z", re.DOTALL)  # such as <Axes: >
_DISPLAYED = re.compile(r"\$\$(.+?)\$\$", re.DOTALL)


def write_slides(
    outline: Outline,
    folder: Path,
    say: Callable[[str], None],
    only: Sequence[str] = (),
    sliders: bool = True,
) -> list[Path]:
    """Write a deck to `folder` for each lecture of the outline, or `only` for some."""
    decks = {Path(page).name: f"{Path(page).stem}.html" for page in outline.lectures}
    if not decks:
        raise CourseError(f"There is no notebook in {outline.course.root / 'lectures'}.")
    files.require_replaceable(folder, "slides")
    chosen = [outline.lecture(name) for name in only] or outline.lectures
    paths = [outline.sources[page] for page in chosen]
    outputs = Figures(outline.course.root, say, sliders).of(paths)
    with tempfile.TemporaryDirectory() as built:
        for page, path, shown in zip(chosen, paths, outputs, strict=True):
            notebook = outline.notebook(page)
            put_outputs(notebook, shown)
            links.relink(notebook, lambda file: decks.get(file.removeprefix("../lectures/")))
            deck = render(notebook, outline.title, path.parent)
            Path(built, decks[path.name]).write_text(deck, encoding="utf-8")
        files.publish(Path(built), folder, keep=decks.values())
    return [folder / decks[path.name] for path in paths]


def render(notebook: NotebookNode, course_title: str, pictures: Path) -> str:
    pages.drop_live_outputs(notebook)
    parts = []
    for cell in notebook.cells:
        kind = cell.metadata.get("slideshow", {}).get("slide_type", "-")
        if kind not in ("skip", "notes") and "remove-cell" not in cell.metadata.get("tags", []):
            if cell.cell_type == "markdown":
                parts.append((kind, _prose(cell.source, cell.get("attachments", {}), pictures)))
            elif cell.cell_type == "code":
                parts.append((kind, "\n".join(_code(cell, pictures))))
    mathjax = pages.site_extra("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
    return pages.TEMPLATES.get_template("slides.html.j2").render(
        title=" - ".join(filter(None, [links.title_of(notebook), course_title])),
        parts=parts,
        mathjax=mathjax.read_text(encoding="utf-8"),
        code_style=HtmlFormatter().get_style_defs(".listing"),
    )


def _prose(source: str, attachments: dict[str, dict[str, str]], pictures: Path) -> str:
    renderer = IPythonRenderer(escape=False, attachments=attachments, exclude_anchor_links=True)
    text = _DISPLAYED.sub(_breakable, MarkdownWithMath(renderer=renderer).render(source))
    # Embedding while rendering would close each piece of HTML by itself, and empty a <details>.
    return str(
        IPythonRenderer(escape=False, embed_images=True, path=str(pictures)).block_html(text)
    )


def _breakable(displayed: re.Match[str]) -> str:
    """Equations that stand side by side may go on separate lines."""
    pieces = re.split(r"\\q?quad\b", displayed[1])
    opening, closing = r"\{|\\(?:left|begin)\b", r"\}|\\(?:right|end)\b"
    if len(pieces) == 1 or any(
        len(re.findall(opening, p)) != len(re.findall(closing, p)) for p in pieces
    ):
        return displayed[0]
    return f'<span class="equations">{"".join(f"$${piece}$$" for piece in pieces)}</span>'


def _code(cell: NotebookNode, pictures: Path) -> Iterator[str]:
    """A cell's code, which is folded if it only draws or is tagged so, and then its outputs."""
    shown, draws = [], False
    for output in cell.outputs:
        data = output.get("data", {})
        figure = pages.figure_html(cell, data, "data:image/png;base64,{}".format, hall=True)
        if figure:
            shown.append(figure)
        elif listing := _LISTING.fullmatch(data.get("text/markdown", "")):
            shown.append(_listing(listing[1]))
        elif rich := data.get("text/markdown") or data.get("text/latex"):
            shown.append(_prose(rich, {}, pictures))
        elif rich := data.get("text/html") or data.get("image/svg+xml"):
            shown.append(f"<div>{rich}</div>")
        elif "image/jpeg" in data:
            shown.append(f'<p><img src="data:image/jpeg;base64,{data["image/jpeg"]}"></p>')
        elif text := output.get("text") or _OBJECT.sub("", data.get("text/plain", "")):
            shown.append(f'<pre class="printed">{html.escape(strip_ansi(text).rstrip())}</pre>')
        draws = draws or bool(figure) or "text/markdown" in data
    if idea := without_chores(cell.source):
        folded = draws or FOLDED_TAGS.intersection(cell.metadata.get("tags", []))
        yield _listing(idea, "source folded" if folded else "source")
    yield from shown


def _listing(code: str, style: str = "") -> str:
    coloured = highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).rstrip("\n")
    return f'<pre class="listing {style}">{coloured}</pre>'


def without_chores(source: str) -> str:
    """The code less its imports, assertions and wording of results: the idea alone."""
    source = re.sub(r"(?m)^[%!].*\n?", "", source)
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    lines, dropped = source.split("\n"), set[int]()
    for node in _chores(tree.body):
        own = range(node.lineno - 1, node.end_lineno or 0)
        if not lines[own[0]][: node.col_offset].strip() and ";" not in lines[own[-1]]:
            dropped.update(own)  # It shares no line with another statement.
    kept = "\n".join(line for n, line in enumerate(lines) if n not in dropped)
    return re.sub(r"\n{3,}", "\n\n", kept).strip("\n") if re.search(r"(?m)^\s*[^#\s]", kept) else ""


def _chores(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in statements:
        is_report = ast.unparse(node).startswith(("print(f'", 'print(f"'))
        if is_report or isinstance(node, ast.Assert | ast.Import | ast.ImportFrom):
            yield node
        elif isinstance(body := getattr(node, "body", None), list):
            inner = list(_chores(body))
            is_loop = isinstance(node, ast.For | ast.If) and not node.orelse
            yield from inner if inner != body else [node] * is_loop
