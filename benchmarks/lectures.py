"""Wall time of each lecture in a new kernel, with a cold cache of compiled code and a warm one."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from benchmarks._timing import timed

LECTURES = Path(__file__).parent.parent / "lectures"


def measure(peers: bool) -> dict[str, Any]:
    figures: dict[str, float] = {}
    for path in sorted(LECTURES.glob("*.ipynb")):
        with tempfile.TemporaryDirectory() as cache:
            for state in ("cold", "warm"):
                client = NotebookClient(nbformat.read(path, 4), timeout=600)
                work = partial(client.execute, env=os.environ | {"NUMBA_CACHE_DIR": cache})
                figures[f"{path.stem}.{state}_seconds"] = timed(work, time.perf_counter)[1]
    warm = sum(seconds for name, seconds in figures.items() if name.endswith("warm_seconds"))
    return figures | {"all.warm_seconds": warm}
