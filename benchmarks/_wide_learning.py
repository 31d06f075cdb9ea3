"""Cases of the wide sweep that learn. The unit of work is a step, times any factor named."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import rlcourse as rl

Work = Callable[[], float]  # does the job, and returns how many units of work that was
Case = Callable[[int], Work]  # builds the job at 1 or at 10 times the usual size

STEPS = 200_000
USUAL = {"alpha": 1e-3, "beta": 1e-3, "gamma": 0.99, "epsilon": 0.1, "lam": 0.9, "n": 8}
USUAL |= {"planning": 5, "memory": 5000, "batch": 16, "sync": 100}
TABULAR = "first_visit_mc every_visit_mc td0 record q_learning sarsa dyna_q"
PREDICTION = "gradient_mc semi_gradient_td n_step_td lambda_return_td td_lambda offline_td_lambda"
CONTROL = "mc_control semi_gradient_sarsa n_step_sarsa lambda_return_sarsa sarsa_lambda"


def chain(states: int = 100, actions: int = 4, length: float = 100) -> rl.MDP:
    """Random moves among the states, in episodes of some mean length, which may be infinite."""
    rng = np.random.default_rng(0)
    lands = rng.integers(states, size=(states + 1, actions, 4))
    lands[..., 0] = states if np.isfinite(length) else 0
    chances = [1 / length, *[(1 - 1 / length) / 3] * 3]
    P, R = rl.from_outcomes(lands, chances, rng.normal(size=lands.shape))
    return rl.MDP(P, R, terminal=[states] if np.isfinite(length) else [])


def learning(name: str, task: Any, length: float, factor: int = 1, **given: Any) -> Work:
    """Run an algorithm for about STEPS / factor steps, with usual values for what is not given."""
    learn, shape = getattr(rl, name), tuple(int(getattr(s, "n", 0)) for s in task.spaces())
    wanted, steps = learn.signature.parameters, STEPS // factor
    options: dict[str, Any] = USUAL | {"steps": steps, "episodes": int(steps // length)}
    if shape[0]:
        options |= {"policy": rl.uniform_policy(task), "features": rl.one_hot(shape[0])}
    options |= given
    size = options["features"].size if "features" in wanted else 0
    tables = {"v": shape[0], "q": shape, "w": size if "policy" in wanted else (size, shape[1])}

    def work() -> float:
        rng = rl.generator()
        env = rl.Env(task, rng, time_limit=None if shape[0] else int(length))
        starts = {key: np.zeros(table) for key, table in tables.items()}
        for net, w in [("net", "w"), ("v_net", "v_w")]:
            starts |= {w: options[net].initial(rng)} if net in options else {}
        everything = options | starts | {"env": env, "rng": rng}
        learn(**{key: everything[key] for key in wanted if key in everything})
        return float(env.lengths.sum()) * factor

    return work


def _varying(what: str, name: str, k: int) -> Work:
    length = np.inf if name.startswith("differential") else 100
    if what == "states":
        return learning(name, chain(1000 * k, 4, length), length)
    if what == "actions":
        return learning(name, chain(100, 4 * k, length), length, k)
    if what == "episode length":
        return learning(name, chain(length=100 * k), 100 * k)
    if what == "n":
        return learning(name, chain(length=5000), 5000, n=32 * k)
    if what == "dense features":
        X = np.random.default_rng(0).random((101, 20 * k)) / np.sqrt(20 * k)
        return learning(name, chain(length=length), length, k, features=rl.from_matrix(X))
    if what == "planning steps":
        return learning(name, chain(), 100, 10 * k, planning=10 * k)
    if what == "tilings":
        tiles = rl.tile_coding([-1.2, -0.07], [0.5, 0.07], tilings=6 * k)
        return learning(name, rl.MountainCar(), 500, k, features=tiles)
    if what == "tiles in 4 dimensions":
        high = np.array([2.4, 3, 0.21, 3.5])
        tiles = rl.tile_coding(-high, high, tiles=[6, 6, 6, 6 * k])
        return learning(name, rl.CartPole(), 100, features=tiles)
    if what == "Fourier terms":
        basis = rl.fourier([-1.2, -0.07], [0.5, 0.07], order={1: 5, 10: 18}[k])
        return learning(name, rl.MountainCar(), 500, 4 * k, features=basis)
    nets = {"net": rl.mlp(4, 32 * k, 2), "v_net": rl.mlp(4, 32 * k), "scale": [2.4, 3, 0.21, 3.5]}
    return learning(name, rl.CartPole(), 100, 10 * k, **nets)


AXES = {
    "states": f"{TABULAR} {PREDICTION} {CONTROL} differential_td differential_sarsa",
    "actions": "td0 q_learning sarsa dyna_q semi_gradient_sarsa sarsa_lambda differential_sarsa",
    "episode length": f"{TABULAR} {PREDICTION} {CONTROL}",
    "n": "n_step_td n_step_sarsa",
    "dense features": f"{PREDICTION} {CONTROL} differential_td differential_sarsa",
    "tilings": "semi_gradient_sarsa sarsa_lambda",
    "tiles in 4 dimensions": "semi_gradient_sarsa sarsa_lambda",
    "Fourier terms": "semi_gradient_sarsa sarsa_lambda",
    "planning steps": "dyna_q",
    "hidden units": "reinforce reinforce_with_baseline dqn",
}
CASES: dict[str, Case] = {
    f"{name}: {what}": partial(_varying, what, name)
    for what, names in AXES.items()
    for name in names.split()
}
