"""Tasks that only move forwards, so that every episode can be listed."""

import numpy as np

from rlcourse import validate
from rlcourse.mdp import MDP, from_outcomes


def chain(n: int, consolation: float = 0.0) -> MDP:
    """States 0 to n - 1 in a row. Action 1 goes on, and pays 1 on leaving the last of them.

    Action 0 gives up, which ends the episode. It pays `consolation` in state 0, and else nothing.
    State n is terminal.
    """
    n = validate.whole("n", n, most=10**6)
    lands, pays = np.full((n + 1, 2, 1), n), np.zeros((n + 1, 2, 1))
    lands[:n, 1, 0] = np.arange(1, n + 1)
    pays[0, 0], pays[n - 1, 1] = validate.number("consolation", consolation), 1
    return MDP(*from_outcomes(lands, 1.0, pays), terminal=[n])


def garden(days: int = 5) -> MDP:
    """Each day, rest (action 0) or water (action 1). State 2 * day + moist; it starts dry.

    A day with moist soil pays 1, and watering costs 0.3. Tomorrow's soil is moist with probability
    0.1, plus 0.4 if it is moist today, plus 0.4 if it is watered. State 2 * days is terminal.
    """
    end = 2 * validate.whole("days", days, most=10**6)
    s, water, moist_next = np.ogrid[: end + 1, :2, :2]
    day, moist = np.divmod(s, 2)
    chance = 0.1 + 0.4 * moist + 0.4 * water
    lands = np.minimum(2 * (day + 1) + moist_next, end)
    outcomes = from_outcomes(lands, np.where(moist_next, chance, 1 - chance), moist - 0.3 * water)
    return MDP(*outcomes, terminal=[end])
