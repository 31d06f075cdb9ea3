"""Value iteration on a slippery grid of 100,000 states beside QuantEcon; memory at a million."""

import multiprocessing
import resource
from typing import Any

import numpy as np
from scipy import sparse

import rlcourse as rl
from benchmarks._timing import timed

GAMMA, ERROR = 0.99, 1e-6


def grid(side: int) -> rl.MDP:
    """An open square with scattered walls, where one move in five slips."""
    cells = np.where(np.random.default_rng(0).random((side, side)) < 0.1, "#", ".")
    cells[:3, :3] = cells[-3:, -3:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return rl.maze("\n".join(map("".join, cells)), slip=0.2)


def _million() -> dict[str, Any]:
    mdp = grid(1055)
    _, seconds = timed(lambda: rl.value_iteration(mdp, GAMMA, tolerance=ERROR))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"large.states": mdp.n_states, "large.cpu_seconds": seconds, "large.peak_mb": peak}


def measure(peers: bool) -> dict[str, Any]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        figures = pool.apply(_million)
    mdp = grid(334)
    exact = rl.value_iteration(mdp, GAMMA, tolerance=1e-11).v
    ours, seconds = timed(lambda: rl.value_iteration(mdp, GAMMA, tolerance=ERROR))
    assert np.abs(ours.v - exact).max() <= ERROR
    figures |= {"states": mdp.n_states, "cpu_seconds": seconds, "sweeps": ours.iterations}
    if peers:
        from quantecon.markov import DiscreteDP

        s, a = np.divmod(np.arange(mdp.R.size), mdp.n_actions)
        rows = np.flatnonzero(mdp.terminal[s])
        absorb = sparse.csr_array((np.ones(len(rows)), (rows, s[rows])), mdp.P.shape)
        peer = DiscreteDP(mdp.R.ravel(), sparse.csr_matrix(mdp.P + absorb), GAMMA, s, a)
        peer.value_iteration(max_iter=2)  # compile
        starts = {"quantecon": None, "quantecon_our_start": -1 / (1 - GAMMA) * ~mdp.terminal}
        for name, v in starts.items():
            # Its epsilon bounds the policy's loss; its values are within half of that.
            theirs, peer_seconds = timed(lambda: peer.value_iteration(v, 2 * ERROR, 10**5))  # noqa: B023
            assert np.abs(theirs.v - exact).max() <= ERROR
            figures |= {f"{name}.sweeps": theirs.num_iter, f"times_{name}": peer_seconds / seconds}
    return figures
