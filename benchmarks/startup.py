"""Start-up of a new Python process, beside `import numpy` (median of 11)."""

import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Any

from benchmarks._timing import timed

COMMANDS = {
    "import numpy": ["-c", "import numpy"],
    "import rlcourse": ["-c", "import rlcourse"],
    "rlcourse --help": ["-m", "rlcourse", "--help"],
    "first use of rl.maze": ["-c", "import rlcourse; rlcourse.maze()"],
}


def measure(peers: bool) -> dict[str, Any]:
    seconds: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for name in [*COMMANDS] * 11:
        command = [sys.executable, *COMMANDS[name]]
        work = partial(subprocess.run, command, check=True, capture_output=True)
        seconds[name].append(timed(work, time.perf_counter)[1])
    numpy = statistics.median(seconds.pop("import numpy"))
    ratios = {f"{name}, times numpy": statistics.median(s) / numpy for name, s in seconds.items()}
    return {"import numpy, seconds": numpy, **ratios}
