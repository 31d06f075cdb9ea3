"""Every public name of the package, which `import rlcourse as rl` reaches as `rl.name`."""

# ruff: noqa: F401

from rlcourse import plot
from rlcourse.algorithms.acting import epsilon_greedy, highest, play, sample
from rlcourse.algorithms.actor_critic import (
    add_score,
    clipped_objective,
    gae,
    gae_actor_critic,
    ppo,
    softmax_policy,
)
from rlcourse.algorithms.bandits import (
    epsilon_greedy_bandit,
    optimistic_bandit,
    pull,
    thompson_bandit,
    ucb_bandit,
    upper_confidence,
)
from rlcourse.algorithms.control import n_step_sarsa, sarsa_lambda, semi_gradient_sarsa
from rlcourse.algorithms.deep import adam, falling, observe
from rlcourse.algorithms.differential import differential_sarsa, differential_td, step_on
from rlcourse.algorithms.dqn import dqn, empty_memory, replay
from rlcourse.algorithms.dyna import dyna_q
from rlcourse.algorithms.episodic_control import (
    lambda_return_sarsa,
    mc_control,
    play_epsilon_greedy,
)
from rlcourse.algorithms.off_policy import ratios_and_returns, tdc
from rlcourse.algorithms.prediction import (
    gradient_mc,
    lambda_return_td,
    n_step_td,
    offline_td_lambda,
    semi_gradient_td,
    td_lambda,
)
from rlcourse.algorithms.reinforce import (
    action_probabilities,
    play_softmax,
    reinforce,
    reinforce_with_baseline,
    score,
)
from rlcourse.algorithms.returns import discounted_returns, lambda_returns
from rlcourse.algorithms.search import mcts, plan_with_bonus
from rlcourse.algorithms.supervised import linear_sgd, network_sgd
from rlcourse.algorithms.tabular_control import q_learning, sarsa
from rlcourse.algorithms.tabular_prediction import (
    Transitions,
    every_visit_mc,
    first_visit_mc,
    record,
    td0,
    td0_from_stored,
)
from rlcourse.engine.marks import compiled
from rlcourse.engine.primitives import if_legal
from rlcourse.engine.sources import package_sources as _read_sources
from rlcourse.env import Env
from rlcourse.errors import Diverged
from rlcourse.exact.approximation import (
    best_weights,
    expected_td_update,
    expected_visits,
    msve,
    on_policy_distribution,
    td_fixed_point,
)
from rlcourse.exact.average import (
    differential_values,
    relative_value_iteration,
    reward_rate,
    stationary_distribution,
)
from rlcourse.exact.estimators import all_episodes, policy_gradient, regret, weighted_moments
from rlcourse.exact.lattice import Lattice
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
from rlcourse.features.bases import fourier, haar, polynomial
from rlcourse.features.tabular import aggregation, from_matrix, one_hot
from rlcourse.features.tiles import tile_coding
from rlcourse.listings import show
from rlcourse.mdp import MDP, from_outcomes
from rlcourse.network import backward, forward, mlp, workspace
from rlcourse.notebook import animate, explore
from rlcourse.result import Result
from rlcourse.runner import generator, run
from rlcourse.tasks.baird import baird
from rlcourse.tasks.bandit import Bandit, testbed
from rlcourse.tasks.cart_pole import CartPole
from rlcourse.tasks.finite import access_control, failure_example, from_gymnasium, random_walk
from rlcourse.tasks.grid import MAZE, cliff, maze
from rlcourse.tasks.mountain_car import MountainCar
from rlcourse.tasks.puddle_world import PuddleWorld
from rlcourse.tasks.robot import delivery_robot
from rlcourse.tasks.staged import chain, garden
from rlcourse.tuning import at_best_alpha

_read_sources()  # now, since a file may be edited before it is compiled or shown
