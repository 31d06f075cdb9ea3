"""Start JupyterLab on a course folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from jupyterlab.labapp import LabApp


def launch(root: Path, page: str, options: Sequence[str]) -> None:
    """Serve `root` until interrupted, and open the browser on `page`."""
    os.chdir(root)  # The formgrader reads nbgrader_config.py from the working directory.
    LabApp.launch_instance(
        [
            f"--LabApp.default_url=/lab/tree/{page}",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            *options,
        ]
    )
