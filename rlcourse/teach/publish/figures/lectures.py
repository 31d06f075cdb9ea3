"""Run lectures for their figures, and keep the outputs until the code changes."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from rlcourse.home import RECORDS
from rlcourse.teach.files import digest, files_digest, files_in, write_whole
from rlcourse.teach.publish.init import PACKAGE
from rlcourse.teach.publish.pages import read_notebook

CELL_SECONDS = 1200
Outputs = list[list[dict[str, Any]]]  # of each code cell


class Figures:
    """The outputs of a course's lectures. With `sliders` off, each is drawn at one setting."""

    def __init__(self, root: Path, say: Callable[[str], None], sliders: bool = True) -> None:
        self.folder, self.cache = root / "lectures", root / RECORDS / "figures"
        self.say, self.sliders = say, sliders
        package = [p for p in files_in(PACKAGE) if not p.is_relative_to(PACKAGE / "teach")]
        self.inputs = digest(
            files_digest(PACKAGE, [*package, *files_in(Path(__file__).parent)]),
            files_digest(self.folder, [p for p in files_in(self.folder) if p.suffix != ".ipynb"]),
            [metadata.version(name) for name in ("matplotlib", "numpy")],
        )

    def of(self, lectures: Sequence[Path]) -> list[Outputs]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            return list(pool.map(self._outputs, lectures))

    def _outputs(self, lecture: Path) -> Outputs:
        cells = code_cells(read_notebook(lecture))
        key = digest(self.inputs, [cell.source for cell in cells])
        whole, still = (self.cache / f"{lecture.stem}{kind}.json" for kind in ("", ".still"))
        for path in [whole] if self.sliders else [whole, still]:
            if (outputs := _load(path, key)) is not None:
                return outputs
        self.say(f"Running {lecture.name} to draw its figures.")
        try:
            outputs = self._run(cells)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            cause = f"{error.ename}: {error.evalue}" if hasattr(error, "ename") else str(error)  # type: ignore[union-attr]
            self.say(
                f"{lecture.name} does not run to its end ({cause.strip(': ')[:200]}). Its saved "
                "outputs are used instead, with no sliders and no larger text. Run it to see why."
            )
            return [cell.outputs for cell in cells]
        write_whole(whole if self.sliders else still, json.dumps({key: outputs}))
        return outputs

    def _run(self, cells: list[NotebookNode]) -> Outputs:
        install = f"__import__('importlib').import_module('{__package__}.studio').install"
        fresh = [nbformat.v4.new_code_cell(c.source, metadata=c.metadata) for c in cells]
        first = nbformat.v4.new_code_cell(f"{install}({self.sliders})")
        client = NotebookClient(
            nbformat.v4.new_notebook(cells=[first, *fresh]),
            kernel_name="python3",
            timeout=CELL_SECONDS,
            coalesce_streams=True,
            shutdown_kernel="immediate",
            resources={"metadata": {"path": str(self.folder)}},
        )
        return [cell.outputs for cell in client.execute(stderr=subprocess.DEVNULL).cells[1:]]


def _load(path: Path, key: str) -> Outputs | None:
    try:
        return json.loads(path.read_bytes()).get(key)
    except (OSError, ValueError):
        return None


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def put_outputs(notebook: NotebookNode, outputs: Outputs) -> None:
    for cell, shown in zip(code_cells(notebook), outputs, strict=True):
        cell.outputs = nbformat.from_dict(shown)
