"""Every public name of the package, which `import rlcourse as rl` reaches as `rl.name`."""

# ruff: noqa: F401, F403

from rlcourse import plot
from rlcourse._control import *
from rlcourse._deck1 import *
from rlcourse._leaves import *
from rlcourse._prediction import *
from rlcourse.algorithms.acting import epsilon_greedy, play
from rlcourse.algorithms.control import n_step_sarsa, sarsa_lambda, semi_gradient_sarsa
from rlcourse.algorithms.differential import differential_sarsa, differential_td
from rlcourse.algorithms.prediction import (
    gradient_mc,
    lambda_return_td,
    n_step_td,
    semi_gradient_td,
    td_lambda,
)
from rlcourse.algorithms.returns import discounted_returns, lambda_returns
from rlcourse.algorithms.tabular_control import q_learning, sarsa
from rlcourse.algorithms.tabular_prediction import (
    Transitions,
    every_visit_mc,
    first_visit_mc,
    record,
    td0,
    td0_from_stored,
)
from rlcourse.compiler import compiled
from rlcourse.env import Env
from rlcourse.errors import Diverged
from rlcourse.exact.planning import policy_iteration, policy_iteration_steps, value_iteration
from rlcourse.exact.policies import (
    NeverEnds,
    epsilon_greedy_policy,
    evaluate_policy,
    greedy_policy,
    markov_chain,
    q_from_v,
    start_value,
    uniform_policy,
)
from rlcourse.features import feature_matrix, predict
from rlcourse.features.tabular import aggregation, from_matrix, one_hot
from rlcourse.features.tiles import tile_coding
from rlcourse.mdp import MDP, from_outcomes
from rlcourse.notebook import animate, explore, show
from rlcourse.result import Result
from rlcourse.runner import generator, run
from rlcourse.tasks.finite import access_control, failure_example, from_gymnasium, random_walk
from rlcourse.tasks.grid import MAZE, cliff, maze
from rlcourse.tasks.mountain_car import MountainCar
