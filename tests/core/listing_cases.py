"""Arguments for the listings that learn no values on the maze, or return what they find."""

import inspect

import numpy as np

import rlcourse as rl

BANDITS = ["epsilon_greedy_bandit", "optimistic_bandit", "ucb_bandit", "thompson_bandit"]
IN_THE_GARDEN = ["plan_with_bonus", "mcts", "ratios_and_returns", "tdc", "gae_actor_critic", "ppo"]
HELPERS = ["upper_confidence", "gae", "add_score", "clipped_objective"]
CASES = {*BANDITS, *IN_THE_GARDEN, *HELPERS}


def outcome_of(function, name):
    """What a form of the named listing returns, or else the weights that it changes."""
    rng, start, garden = rl.generator(), np.random.default_rng(1).normal, rl.garden(3)
    given = {
        **{"env": rl.Env(rl.testbed(rng) if name in BANDITS else garden, rng), "rng": rng},
        **{"arms": 10, "steps": 80, "episodes": 9, "updates": 3, "batch": 2, "epochs": 4},
        **{"alpha": 0.3, "beta": 0.1, "gamma": 0.9, "lam": 0.7, "epsilon": 0.3, "clip": 0.2},
        **{"c": 1.0, "initial": 2.0, "par": 0.5, "ratio": 1.5, "advantage": 2.0, "amount": 2.0},
        **{"q": np.zeros((7, 2)), "v": start(size=7), "features": rl.one_hot(7)},
        **{"behaviour": rl.uniform_policy(garden), "policy": np.tile([0.1, 0.9], (7, 1))},
        **{"Q": start(size=3), "N": np.array([9.0, 1, 4]), "pi": np.array([0.1, 0.9]), "a": 1},
        **{"S": np.array([0, 3, 4]), "R": start(size=2), "terminated": False},
        "w": start(size={"tdc": 7, "add_score": 2}.get(name, (7, 2))),
    }
    found = function(**{each: given[each] for each in inspect.signature(function).parameters})
    parts = found if isinstance(found, tuple) else [given["w"] if found is None else found]
    return np.concatenate([np.ravel(part) for part in parts])
