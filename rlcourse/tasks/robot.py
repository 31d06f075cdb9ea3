"""A task small enough to solve by hand."""

from rlcourse.mdp import MDP


def delivery_robot() -> MDP:
    """States: 0 full battery, 1 low battery, 2 stranded. Actions: 0 deliver, 1 charge."""
    P = [
        [[0.6, 0.4, 0.0], [1.0, 0.0, 0.0]],  # from full: after delivering, after charging
        [[0.0, 0.5, 0.5], [0.8, 0.2, 0.0]],  # from low
        [[0.0, 0.0, 1.0], [0.0, 0.0, 1.0]],  # from stranded
    ]
    R = [[3, 0], [3, 0], [0, 0]]
    return MDP(P, R, start=[0.7, 0.3, 0.0], terminal=[2])
