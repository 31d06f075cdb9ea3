"""One-step Sarsa on Mountain Car, 8 tilings, 100 runs of 500 episodes, beside C and gymnax."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import rlcourse as rl
from benchmarks._timing import agree, timed

CAR = rl.MountainCar()
TILES = rl.tile_coding([-1.2, -0.07], [0.5, 0.07], tilings=8, tiles=8)
ALPHA = 0.5 / 8


def trial(rng: np.random.Generator, episodes: int = 500) -> np.ndarray:
    """The length of each episode of one run."""
    env, w = rl.Env(CAR, rng), np.zeros((TILES.size, 3))
    rl.semi_gradient_sarsa(
        env, TILES, w, episodes=episodes, alpha=ALPHA, gamma=1, epsilon=0, rng=rng
    )
    return env.lengths


def beside_c(name: str, flags: list[str], runs: int, rounds: int) -> dict[str, float]:
    """The two loops take turns, since a shared machine's speed drifts. Figures are medians."""
    speeds = []
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "sarsa"), Path(__file__).with_suffix(".c")
        options = ["-O3", "-march=native", "-ffast-math", *flags]
        subprocess.run(["cc", *options, source, "-lm", "-o", program], check=True)
        for _ in range(rounds):
            printed = subprocess.check_output([program, str(runs), "500"])
            c_steps, c_seconds = map(float, printed.split())
            result, seconds = timed(lambda: rl.run(trial, runs, workers=1))
            steps = result.values.sum()
            agree("steps in all", steps, c_steps, within=0.1 * steps)
            speeds.append((c_steps / c_seconds, steps / seconds / (c_steps / c_seconds)))
    c_speed, ratio = np.median(speeds, axis=0).tolist()
    return {f"{name}_steps_per_cpu_second": c_speed, f"times_{name}": ratio}


def measure(peers: bool, runs: int = 100, rounds: int = 15) -> dict[str, Any]:
    rl.run(trial, 1)  # compile
    # One worker, like a C program. Two may share a physical core, which inflates CPU seconds.
    result, seconds = timed(lambda: rl.run(trial, runs, workers=1))
    steps = int(result.values.sum())
    figures = {"steps": steps, "cpu_seconds": seconds, "steps_per_cpu_second": steps / seconds}
    if shutil.which("cc"):
        figures |= beside_c("c", [], runs, rounds)
        figures |= beside_c("c_by_hand", ["-DBY_HAND"], runs, rounds)
    if peers:
        from benchmarks._gymnax import prepare

        # JAX needs a fixed number of steps, so each of its runs takes our mean.
        episodes, peer_seconds = timed(prepare(runs, steps // runs, ALPHA))
        agree("episodes finished in a run", 500, float(episodes.mean()), within=15)
        figures["gymnax_cpu_seconds"] = peer_seconds
        figures["times_gymnax"] = peer_seconds / seconds
    return figures
