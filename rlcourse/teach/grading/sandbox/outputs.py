"""What a cell prints and displays, kept short while it is being written."""

import base64
import io
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher

MAX_OUTPUT = 10_000  # characters kept from one cell
MAX_FIGURES = 4
KINDS = ["text/plain", "image/png"]  # HTML and scripts are never even made


class CappedOutput(io.TextIOBase):
    """Stands in for stdout and stderr, and forgets all but the start of what is written."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""
        self.figures: list[str] = []

    def write(self, text: str) -> int:
        if len(self.text) <= MAX_OUTPUT:
            self.text += text[: MAX_OUTPUT + 1]
        return len(text)

    def show(self, bundle: dict[str, Any]) -> None:
        if not (png := bundle.get("image/png")):
            self.write(f"{bundle.get('text/plain', '')}\n")
        elif len(self.figures) < MAX_FIGURES:
            self.figures.append(png if isinstance(png, str) else base64.b64encode(png).decode())

    def close(self) -> None:
        """Stay open for the cells that follow."""

    def take(self) -> dict[str, Any]:
        text, figures, self.text, self.figures = self.text, self.figures, "", []
        if len(text) > MAX_OUTPUT:
            text = text[:MAX_OUTPUT] + "\n[output cut off]\n"
        return {"output": text, "figures": figures}


class Publisher(DisplayPublisher):
    """Takes what `display` and matplotlib send."""

    shell: Any

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        self.shell.output.show(data)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.output.take()


class LastValue(DisplayHook):
    """Takes the value that a cell ends in."""

    shell: Any

    def __call__(self, result: Any = None) -> None:
        self.shell.ending = result, self.quiet()
        super().__call__(result)

    def write_output_prompt(self) -> None:
        """There is no `Out[1]:`."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        self.shell.output.show(format_dict)

    def finish_displayhook(self) -> None:
        """Nor is there an empty line after it."""
