"""Start JupyterLab on a course folder."""

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jupyterlab.labapp import LabApp

# Defaults, which a user's own settings override: no pop-up in front of the start page.
SETTINGS = {"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"}}


def launch(root: Path, address: str, options: Sequence[str]) -> None:
    """Serve `root` until interrupted, and open the browser on `address`."""
    os.chdir(root)  # The formgrader reads nbgrader_config.py from the working directory.
    with tempfile.TemporaryDirectory() as config:
        overrides = Path(config, "labconfig", "default_setting_overrides.json")
        overrides.parent.mkdir()
        overrides.write_text(json.dumps(SETTINGS), encoding="utf-8")
        folders = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), config])
        os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(folders)
        LabApp.launch_instance([f"--LabApp.default_url={address}", *options])
