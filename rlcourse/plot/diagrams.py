"""Boxes and arrows: the diagrams of the first four lectures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from rlcourse.mdp import MDP
from rlcourse.plot.style import panels

BLUE, GREEN, ORANGE, GREY = "#CFE5F3", "#C9EADF", "#F9E2B3", "#E8E8E8"
INK = "#3b3b3b"
MAX_STATES = 3


def _blank(ax: Axes, width: float, height: float) -> Axes:
    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    return ax


def _canvas(width: float, height: float) -> Axes:
    """An empty figure whose coordinates are inches."""
    return _blank(panels(figsize=(width, height)), width, height)


def _label(ax: Axes, x: float, y: float, text: str) -> Text:
    return ax.text(x, y, text, ha="center", va="center", fontsize=11, linespacing=1.4)


def _box(ax: Axes, x: float, y: float, text: str, colour: str) -> Text:
    box = _label(ax, x, y, text)
    box.set_bbox({"boxstyle": "round,pad=0.6", "facecolor": colour, "edgecolor": INK})
    return box


def _arrow(ax: Axes, tail: Text, head: Text, bend: float = 0.0) -> None:
    """From the edge of one box to the edge of another. A positive bend curves to the right."""
    arrow = FancyArrowPatch(
        tail.get_position(),
        head.get_position(),
        patchA=tail.get_bbox_patch(),
        patchB=head.get_bbox_patch(),
        connectionstyle=f"arc3,rad={bend}",
        arrowstyle="-|>",
        mutation_scale=16,
        color=INK,
        zorder=4,  # after the boxes, which learn their size as they are drawn
        in_layout=False,
    )
    ax.add_artist(arrow)


def interface() -> None:
    """The loop between an agent and its environment."""
    ax = _canvas(7, 2.6)
    agent = _box(ax, 1.2, 1.3, "Agent\n(controller)", BLUE)
    world = _box(ax, 5.8, 1.3, "Environment\n(plant)", GREEN)
    _arrow(ax, agent, world, -0.35)
    _arrow(ax, world, agent, -0.35)
    _label(ax, 3.5, 2.35, "action $A_t$ (control signal)")
    _label(ax, 3.5, 0.25, "reward $R_{t+1}$ and next state $S_{t+1}$")


def anatomy() -> None:
    """The three stages that a reinforcement-learning algorithm repeats."""
    ax = _canvas(7, 3)
    sample = _box(ax, 1.3, 1.5, "Sample\nrun the policy", ORANGE)
    estimate = _box(ax, 5.3, 2.5, "Estimate\nupdate the values", GREEN)
    improve = _box(ax, 5.3, 0.5, "Improve\nprefer better actions", BLUE)
    _arrow(ax, sample, estimate, -0.15)
    _arrow(ax, estimate, improve)
    _arrow(ax, improve, sample, -0.15)
    _label(ax, 2.7, 2.6, "steps $(s, a, r, s')$")
    _label(ax, 5.55, 1.5, "$Q$")
    _label(ax, 2.8, 0.4, r"policy $\pi$")


def taxonomy() -> None:
    """The family tree of algorithms, with an example at each leaf."""
    ax = _canvas(9, 3.8)
    root = _box(ax, 4.5, 3.45, "RL algorithms", GREY)
    families = {
        "Model-free": {"Monte-Carlo sampling": "REINFORCE", "Bellman based": "Q-learning, DQN"},
        "Model-based": {"Learn the model": "Dyna-Q", "Given the model": "Value iteration"},
    }
    for middle, colour, name in zip([2.25, 6.75], [ORANGE, BLUE], families, strict=True):
        family = _box(ax, middle, 2.45, name, colour)
        _arrow(ax, root, family)
        for side, (kind, example) in zip([-1.1, 1.1], families[name].items(), strict=True):
            branch = _box(ax, middle + side, 1.4, kind, colour)
            _arrow(ax, family, branch)
            _arrow(ax, branch, _box(ax, middle + side, 0.35, example, "white"))


def transitions(mdp: MDP, states: Sequence[str], actions: Sequence[str]) -> None:
    """A short row of states as a graph for each action, with probabilities on the arrows."""
    if (len(states), len(actions)) != mdp.R.shape:
        raise ValueError(f"give a name to each state and each action of {mdp!r}")
    if mdp.n_states > MAX_STATES:
        raise ValueError(f"a graph has room for {MAX_STATES} states, not {mdp.n_states}")
    P = mdp.P.toarray().reshape(*mdp.R.shape, -1)
    if any(abs(s - s_next) > 1 for s, _, s_next in np.argwhere(P)):
        raise ValueError("a graph has room only for moves between neighbouring states")
    for a, ax in enumerate(np.atleast_1d(panels(mdp.n_actions, height=2.3))):
        _blank(ax, mdp.n_states, 2).set_title(f"action: {actions[a]}")
        boxes = [
            _box(ax, s + 0.5, 0.8, f"{name}\nreward {mdp.R[s, a]:g}", BLUE)
            if mdp.legal[s, a]
            else _box(ax, s + 0.5, 0.8, name, GREY)
            for s, name in enumerate(states)
        ]
        for s, s_next in np.argwhere(P[:, a]):
            if s == s_next:
                loop = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-1.5", "color": INK}
                ax.annotate("", (s + 0.62, 1.14), (s + 0.38, 1.14), arrowprops=loop)
                height = 1.72
            else:
                _arrow(ax, boxes[s], boxes[s_next], -0.1 * mdp.n_states)  # a long arrow bends less
                height = 0.8 + 0.4 * (s_next - s)
            _label(ax, (s + s_next + 1) / 2, height, f"{P[s, a, s_next]:.2g}")
