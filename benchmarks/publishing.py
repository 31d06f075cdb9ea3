"""The slides and the site: the first build, which draws every figure, and a rebuild of each."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.commands import seconds

TARGET_SECONDS = 30


def measure(peers: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        seconds(root, "init", ".")
        first = seconds(root, "slides")
        rebuilds = {f"{name}.cached_seconds": seconds(root, name) for name in ("slides", "site")}
    met = max(rebuilds.values()) < TARGET_SECONDS
    return {"slides.first_seconds": first, **rebuilds, f"both_under_{TARGET_SECONDS}_seconds": met}
