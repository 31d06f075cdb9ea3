"""Public names."""

# ruff: noqa: F401

from rlcourse.algorithms.episodic_control import lambda_return_sarsa, mc_control
from rlcourse.exact.lattice import Lattice
from rlcourse.tasks.cart_pole import CartPole
from rlcourse.tasks.puddle_world import PuddleWorld
from rlcourse.tuning import at_best_alpha
