"""Cart-pole."""

import math
from typing import NamedTuple

import gymnasium
import numpy as np
from numpy.random import Generator

State = tuple[float, float, float, float]

CART_MASS, POLE_MASS, HALF_POLE = 1.0, 0.1, 0.5  # kilograms and metres
FORCE, GRAVITY, TICK = 10.0, 9.8, 0.02  # newtons, metres a second squared, seconds a step
TRACK, TILT = 2.4, math.radians(12)  # how far the cart may go, and the pole lean


class CartPole(NamedTuple):
    """A pole hinged on a cart, with the physics and the rewards of Gymnasium's CartPole-v1.

    The state is (position, velocity, angle, angular velocity). Actions 0 and 1 push left and right.
    The episode ends when the pole leans past 12 degrees or the cart is over 2.4 from the centre.
    That step pays `fall_reward`, and every other pays `step_reward`. A good policy never falls,
    so give `Env` a time limit: Gymnasium's is 500 steps.
    """

    step_reward: float = 1.0
    fall_reward: float = 1.0

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The observation space and the action space."""
        high = np.array([2 * TRACK, np.inf, 2 * TILT, np.inf])
        return gymnasium.spaces.Box(-high, high, dtype=np.float64), gymnasium.spaces.Discrete(2)

    def begin(self, state: np.ndarray, rng: Generator) -> State:
        for i in range(4):
            state[i] = -0.05 + 0.1 * rng.random()
        return state[0], state[1], state[2], state[3]

    def move(self, state: np.ndarray, a: int, rng: Generator) -> tuple[State, float, bool]:
        x, v, angle, spin = state[0], state[1], state[2], state[3]
        sin, cos, mass = math.sin(angle), math.cos(angle), CART_MASS + POLE_MASS
        push = (FORCE * (2 * a - 1) + POLE_MASS * HALF_POLE * spin * spin * sin) / mass
        inertia = HALF_POLE * (4 / 3 - POLE_MASS * cos * cos / mass)
        spin_rate = (GRAVITY * sin - cos * push) / inertia
        v_rate = push - POLE_MASS * HALF_POLE * spin_rate * cos / mass
        x, v = x + TICK * v, v + TICK * v_rate
        angle, spin = angle + TICK * spin, spin + TICK * spin_rate
        state[0], state[1], state[2], state[3] = x, v, angle, spin
        fell = abs(x) > TRACK or abs(angle) > TILT
        return (x, v, angle, spin), float(self.fall_reward if fell else self.step_reward), fell
