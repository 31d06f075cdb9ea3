"""Hidden checks for hw8_exploration: bandits, and bonuses for what is seldom tried."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import (
    Answer,
    Call,
    Draw,
    Exercise,
    Log,
    Rng,
    Slips,
    Tape,
    Wrong,
    add_grown_values,
    drawn_inputs,
    working,
)
from rlcourse.teach.judging.unusual import LARGE_NUMBERS

from . import acting, common, recipes, scenes, tabular
from .beliefs import LECTURE, gaussian_posterior, thompson_choice, ucb_choice  # noqa: F401
from .common import ENDINGS, UPDATES
from .scenes import Scene, between, luck


def softmax(h: np.ndarray) -> np.ndarray:
    weights = np.exp(h - h.max())
    return weights / weights.sum()


def baseline_after(rewards: list[float], alpha: float, slip: Slips) -> float:
    if not rewards:
        return 0.0
    if "fading" in slip:
        return float(alpha * (1 - alpha) ** np.arange(len(rewards)) @ rewards[::-1])
    if "last_reward" in slip:
        return rewards[-1]
    if "loses_first" in slip:
        rewards = rewards[1:] or rewards
    return sum(rewards) / (1 if "sum" in slip else len(rewards) + ("count_from_2" in slip))


def gradient_rule(
    env: Log, h: np.ndarray, *, alpha: float, slip: Slips, **_: Any
) -> tuple[np.ndarray, float]:
    h *= "ignores_h" not in slip
    rewards, start = [step.r for step in env.steps], softmax(h)
    for t, step in enumerate(env.steps):
        pi = start if "stale" in slip else softmax(h)
        h -= h.max() * ("shifted" in slip)
        heard = rewards[: t + ("includes_own" in slip or (t == 0 and "first_free" in slip))]
        if "own_arm" in slip:
            heard = [earlier.r for earlier in env.steps[:t] if earlier.a == step.a]
        baseline = 0.0 if "no_baseline" in slip else baseline_after(heard, alpha, slip)
        chosen = np.arange(len(h)) == step.a
        score = chosen - (0 if "no_pi" in slip else pi[step.a] if "one_pi" in slip else pi)
        others = 0 if "only_chosen" in slip else -1 if "others_rise" in slip else 1
        working("π = {}, the baseline is {}, and arm {} pays {}", pi, baseline, step.a, step.r)
        size = (1 if "no_alpha" in slip else alpha) * (-1 if "sign" in slip else 1)
        common.climb("h", h, size, step.r - baseline, score * np.where(chosen, 1, others))
    baseline = baseline_after(rewards[:-1] if "lagging" in slip else rewards, alpha, slip)
    working("the mean of all the rewards is {}", baseline)
    return h, baseline


EARLY_BASELINE = {
    "includes_own": "letting the baseline include the reward that it is compared with",
    "first_free": "starting the baseline at the first reward instead of 0",
}
gradient_bandit = Exercise(
    "gradient_bandit",
    LECTURE + "Gradient-Bandits",
    returns=["h", "baseline"],
    rule=gradient_rule,
    mistakes=EARLY_BASELINE
    | {
        "no_baseline": "not subtracting the baseline",
        "own_arm": "keeping a baseline for each arm",
        "fading": "moving the baseline by alpha instead of taking the mean",
        "last_reward": "using the last reward as the baseline",
        "loses_first": "dividing by t instead of t + 1, which drops the first reward from the mean",
        "sum": "using the sum of the rewards instead of their mean",
        "count_from_2": "dividing the sum of the rewards by one too many",
        "lagging": "leaving the last reward out of the baseline that is returned",
        "stale": "working out the softmax only once",
        "ignores_h": "starting from preferences of 0 instead of h",
        "shifted": "subtracting the maximum from the preferences themselves, not from a copy",
        "no_pi": "not subtracting the probabilities in the gradient",
        "one_pi": "using the chosen arm's probability for every arm",
        "only_chosen": "updating only the arm that was pulled",
        "others_rise": "moving the other arms the same way as the one that was pulled",
        "no_alpha": "leaving out the step size",
        "sign": "descending the gradient instead of climbing it",
        "greedy": "always pulling the arm with the highest preference",
        "uniform": "pulling every arm equally often, whatever h starts at",
    },
)


def pulls(rng: Generator, h: Any, rewards: Any, alpha: float) -> Call:
    """A call on a bandit that pays these rewards, whichever arms are pulled."""
    env = Tape([([0] * (len(rewards) + 1), [*map(float, rewards)], "never")], 1, len(h))
    settings = {"steps": len(rewards), "alpha": alpha, "rng": luck(rng)}
    return Call([env, np.array(h, float)], settings)


def gradient_replay(answer: Answer, rng: Generator, h: Any, rewards: Any, **how: Any) -> None:
    call = pulls(rng, h, rewards, between(rng, 0.15, 0.4))
    answer.replay(*call.args, **call.kwargs, **how)


def preferences(rng: Generator, arms: int) -> np.ndarray:
    return rng.uniform(-1, 1, arms).round(2)


def payments(rng: Generator, steps: int) -> np.ndarray:
    return (rng.uniform(0.5, 3, steps) * np.resize([1, -1, 1, 1, 0], steps)).round(2)


@gradient_bandit.part("one step", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for h, reward in ([1, 1], 4), (preferences(rng, 3), -2), (preferences(rng, 5), 3):
        gradient_replay(answer, rng, h, [reward], only=["h"], forgive=[*EARLY_BASELINE])


@gradient_bandit.part("baseline", 1)
def _(answer: Answer, rng: Generator) -> None:
    for steps in 7, 1, 3:
        gradient_replay(answer, rng, preferences(rng, 2), payments(rng, steps), only=["baseline"])


@gradient_bandit.part("several steps", 1)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # after rewards of 0, any baseline is 0
        return gradient_replay(answer, rng, [1, 1], [0, 0, 4], only=["h"])
    for arms, steps in (2, 6), (4, 12), (3, 1), (1, 2):
        gradient_replay(answer, rng, preferences(rng, arms), payments(rng, steps))


@gradient_bandit.part("large preferences", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    only = [] if answer.passed() else ["h"]
    if answer.passed():
        gradient_replay(answer, rng, [1000, 998], [30])
    for h in [1000, 1000], [-1000, -1000], [-1000, 1000, 999], [-1000, -1000, 1000]:
        gradient_replay(answer, rng, h, [30, -20] if answer.passed() else [0], only=only)


@gradient_bandit.part("choices", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    for weights in [1, 3], [5, 1, 4], [1, 2, 6, 1]:
        pi, h = np.divide(weights, sum(weights)), np.log(weights).round(6)
        rivals = {"greedy": [pi == pi.max()], "uniform": [np.full(len(pi), 1 / len(pi))]}
        words = f"With h the logarithms of {weights}"
        call = pulls(rng, h, [0] * 250, alpha=1e-9)
        answer.chooses([pi], call, [words], rivals)
    if answer.passed():
        call = pulls(rng, [0, 0], [100] * 40, alpha=1.0)
        if len({step.a for step in answer.play(*call.args, **call.kwargs)[1].steps}) > 1:
            raise Wrong(
                "From h = [0, 0] with alpha = 1, a first reward of 100 moves the pulled arm to 50 "
                "and the other to -50. Further rewards of 100 change nothing, so that arm should "
                "be pulled every time. Your function pulled both.",
                depends="Your choices are right only until the preferences change.",
            )


@gradient_bandit.edge_case("very likely and very unlikely actions")
def _(answer: Answer, rng: Generator) -> None:
    for weights in [1, 32], [1] * 19 + [21]:
        call = pulls(rng, np.log(weights).round(6), [0] * 250, alpha=1e-9)
        words = f"With h the logarithms of {weights}"
        answer.chooses([np.divide(weights, sum(weights))], call, [words])


@gradient_bandit.edge_case("equal preferences at their limit")
def _(answer: Answer, rng: Generator) -> None:
    call = pulls(rng, [1000] * 5, [0] * 100, alpha=1e-9)
    answer.chooses([[0.2] * 5], call, ["With five preferences of 1000"])


@gradient_bandit.edge_case("chances that are nearly even, or nearly sure")
def _(answer: Answer, rng: Generator) -> None:
    for h in [0.004, -0.004], [5, 0]:
        call = pulls(rng, h, [10], alpha=1.0)
        answer.replay(*call.args, **call.kwargs)


@gradient_bandit.edge_case("a reward that is very far from the baseline")
def _(answer: Answer, rng: Generator) -> None:
    for reward in 50_000, -50_000:
        call = pulls(rng, [0, 0], [reward, -reward], alpha=1e-5)
        answer.replay(*call.args, **call.kwargs)


def bonus_rule(
    env: Log, q: np.ndarray, *, alpha: float, gamma: float, c: float, slip: Slips, **_: Any
) -> tuple[np.ndarray, np.ndarray]:
    N = np.full(q.shape, float("count_from_2" in slip))
    for t, step in enumerate(env.steps):
        if "recount" in slip and (env.steps[t - 1].terminated or env.steps[t - 1].truncated):
            N[:] = 0
        N[step.s, slice(None) if "counts_row" in slip else step.a] += 1
        n = N[step.s].sum() if "per_state" in slip else N[step.s, step.a]
        n = max(n - 1, 1) if "count_late" in slip else n + ("n_plus_1" in slip)
        bonus = c / n if "no_root" in slip else c / n**0.5
        bonus = (c / n) ** 0.5 if "c_inside" in slip else c * n**0.5 if "grows" in slip else bonus
        bonus *= -1 if "penalty" in slip else gamma if "gamma_bonus" in slip else 1
        bonus *= not ("no_bonus" in slip or (step.terminated and "no_last_bonus" in slip))
        bonus /= alpha if "outside_alpha" in slip else 1
        working("N{} = {}, so the reward gains {} / √{} = {}", (step.s, step.a), n, c, n, bonus)
        best = tabular.best_next(env, t, q, slip)
        tabular.learn(q, step._replace(r=step.r + bonus), best, alpha, gamma, slip)
    return q, N


bonus_q_learning = Exercise(
    "bonus_q_learning",
    LECTURE + "A-Count-Based-Bonus",
    returns=["q", "N"],
    rule=bonus_rule,
    mistakes=UPDATES
    | ENDINGS
    | common.ASSIGNED
    | tabular.TARGETS
    | acting.EXPLORING
    | acting.CARRYING
    | {
        "recount": "starting the counts afresh in each episode",
        "count_from_2": "starting the counts at 1",
        "counts_row": "counting a step for every action of its state",
        "per_state": "basing the bonus on visits to the state, not to the state and action",
        "count_late": "working out the bonus before counting the step",
        "n_plus_1": "dividing c by the square root of N + 1",
        "no_root": "dividing c by N instead of its square root",
        "c_inside": "putting c inside the square root",
        "grows": "multiplying c by the square root of N",
        "penalty": "subtracting the bonus",
        "gamma_bonus": "discounting the bonus",
        "no_bonus": "leaving the bonus out of the update",
        "no_last_bonus": "paying no bonus on a step that terminates",
        "outside_alpha": "adding the bonus without the step size",
        "bonus_in_choice": "adding a bonus to the values when choosing an action",
    },
    view=scenes.without_terminal,
    may_call=acting.MAY_CALL,
)
common.add_loop_mistakes(bonus_q_learning, "stuck", "skips_last")


def bonus_replay(answer: Answer, scene: Scene, c: float, *only: str) -> None:
    q = scene.table(scene.env.n_actions)
    answer.replay(scene.env, q, **scene.settings(epsilon=True), c=c, only=only)


@bonus_q_learning.part("counts", 1)
def _(answer: Answer, rng: Generator) -> None:
    for scene in scenes.ordinary_scenes(rng, (9, 2, 9))[:3]:
        bonus_replay(answer, scene, 1.0, "N")


@bonus_q_learning.part("update", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    for scene in scenes.ordinary_scenes(rng, (6, 1, 4)):
        bonus_replay(answer, scene, 0.0, "q")


@bonus_q_learning.part("bonus", 1.25)
def _(answer: Answer, rng: Generator) -> None:
    if not answer.passed():  # a first visit, whose new value is its bonus and nothing else
        env, q = Tape([([0, 1], [0.0], "truncated")], 3, 2), np.zeros((3, 2))
        given: dict[str, Any] = {"alpha": 1.0, "gamma": 1.0, "epsilon": 0.0, "c": 4.0}
        return answer.replay(env, q, episodes=1, **given, rng=Rng(), only=["q"])
    for scene in scenes.ordinary_scenes(rng, (9, 2, 9)):
        bonus_replay(answer, scene, between(rng, 1.5, 3))
    # Five visits to one state must repeat an action, and the last of them terminates.
    again = Tape([([0, 0, 0, 0, 0, scenes.TERMINAL], [1.0] * 5, "terminated")], scenes.STATES, 2)
    bonus_replay(answer, Scene(rng, again), 0.5)


def bonus_ending(answer: Answer, scene: Scene) -> None:
    bonus_replay(answer, scene, *((0.0, "q") if scene.plain else (2.0,)))


scenes.ending_parts(bonus_q_learning, (0.25, 0.25), bonus_ending)


def bonus_call(env: Tape, values: Any, given: dict[str, Any]) -> Call:
    return tabular.loop_call(env, values[:1], given | {"c": 1.0})


@bonus_q_learning.part("exploration", 1, statistical=True, section=acting.LESSON)
def _(answer: Answer, rng: Generator) -> None:
    acting.Explorer(bonus_call).require(answer, rng)
    if answer.passed():
        env, q = Tape([([0, 0, 0], [0.0] * 2, "truncated")], 2, 2), np.array([[0.1, 0], [0, 0]])
        call = bonus_call(env, [q], {"alpha": 1e-9, "epsilon": 0.0, "rng": Rng()})
        words = [f"On visit {n} to a state with values [0.1, 0], with epsilon = 0" for n in (1, 2)]
        rivals = {"bonus_in_choice": np.eye(2)}
        answer.chooses([[1, 0], [1, 0]], call, words, rivals, "a second visit to a state")


@bonus_q_learning.edge_case("very small numbers")
def _(answer: Answer, rng: Generator) -> None:
    env = Tape([([0, 1], [0.002], "terminated")], 2, 1)
    given: dict[str, Any] = {"alpha": 1.0, "gamma": 1.0, "epsilon": 0.0, "c": 0.004}
    answer.replay(env, np.zeros((2, 1)), episodes=1, **given, rng=Rng())


def rmax_rule(
    counts: np.ndarray,
    totals: np.ndarray,
    v: np.ndarray,
    *,
    m: int,
    gamma: float,
    r_max: float,
    slip: Slips,
) -> np.ndarray:
    common.require(gamma < 1, "gamma is below 1")
    q = np.zeros(totals.shape)
    for s, a in np.ndindex(q.shape):
        n, visits = counts[s, a].sum(), counts[s].sum()
        if n >= m + ("more_than_m" in slip):
            share = visits if "per_state" in slip else 1 if "raw_counts" in slip else n
            share = m if "by_m" in slip else share
            paid = totals[s, a] / (1 if "raw_total" in slip else n)
            ahead = counts[s, a] @ v / share
            q[s, a] = paid + (1 if "no_gamma" in slip else gamma) * ahead
            text = "q{} has N = {}, so it is known: {} / {} + {} × {} · {} = {}"
            working(text, (s, a), n, totals[s, a], n, gamma, counts[s, a] / n, v, q[s, a])
        else:
            later = v[s] if "stays" in slip else v.max() if "best_v" in slip else None
            later = 0.0 if "paid_once" in slip else later
            q[s, a] = r_max / (1 - gamma) if later is None else r_max + gamma * later
            text = "q{} has N = {}, so it is unknown: {} / (1 - {}) = {}"
            working(text, (s, a), n, r_max, gamma, q[s, a])
    return q


rmax_backup = Exercise(
    "rmax_backup",
    LECTURE + "A-Count-Based-Bonus",
    returns=["q"],
    rule=rmax_rule,
    mistakes={
        "more_than_m": "needing more than m tries before a pair is known",
        "per_state": "dividing a pair's counts by the visits to its state",
        "by_m": "dividing a pair's counts by m instead of its own tries",
        "raw_counts": "using the counts as if they were chances",
        "raw_total": "using the sum of the rewards instead of their mean",
        "no_gamma": UPDATES["no_gamma"],
        "stays": "giving an unknown pair r_max once, and then its own state's value",
        "best_v": "giving an unknown pair r_max once, and then the best state's value",
        "paid_once": "giving an unknown pair r_max once, not for ever",
    },
)


def rmax_replay(answer: Answer, counts: Any, totals: Any, m: int) -> None:
    arrays = np.array(counts), np.array(totals, float), np.array([4.0, -8])
    answer.replay(*arrays, m=m, gamma=0.5, r_max=5.0)


@rmax_backup.part("bug 1", 1)
def _(answer: Answer, rng: Generator) -> None:
    # There is one action, and it has had exactly m tries in each state.
    rmax_replay(answer, [[[1, 1]], [[2, 0]]], [[6], [-2]], m=2)


@rmax_backup.part("bug 2", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Every pair has had more than m tries.
    rmax_replay(answer, [[[1, 1], [2, 0]], [[3, 1], [0, 4]]], [[6, 2], [8, -4]], m=1)


@rmax_backup.part("bug 3", 1)
def _(answer: Answer, rng: Generator) -> None:
    # Every pair is unknown.
    rmax_replay(answer, [[[1, 0]], [[0, 0]]], [[2], [0]], m=3)
    if answer.passed():
        for states, actions, m, gamma in (4, 3, 3, 0.9), (3, 4, 1, 0.25), (5, 2, 4, 0.0):
            tries = np.resize([m, m - 1, m + 3, 0, m + 1], (states, actions))
            counts = rng.multinomial(tries, np.full(states, 1 / states))
            totals, v = tries * rng.uniform(-2, 2, tries.shape), rng.uniform(-3, 2, states)
            model = counts, totals.round(2), v.round(2)
            answer.replay(*model, m=m, gamma=gamma, r_max=between(rng, 2, 4))


acting.Explorer(bonus_call).edge_case(bonus_q_learning)
common.add_edge_cases(gradient_bandit, without=[LARGE_NUMBERS])
common.add_edge_cases(bonus_q_learning, c=[100])
add_grown_values(bonus_q_learning, q=recipes.GROWN)
common.add_edge_cases(rmax_backup, fixed=["totals"], gamma=[0, 0.999], m=[1, 1000])


@drawn_inputs(gradient_bandit)
def _(draw: Draw) -> Call:
    env = draw.tape(["never"], states=1)
    return Call([env, draw.amounts(env.n_actions, largest=1000)], recipes.settings(draw, env))


@drawn_inputs(bonus_q_learning, one_step=True)
def _(draw: Draw) -> Call:
    env = draw.tape(recipes.ANY_END)
    given = recipes.settings(draw, env, "gamma", "epsilon") | {"c": draw.setting(2, 0, 0.01, 1000)}
    return Call([env, recipes.table(draw, env)], given)


@drawn_inputs(rmax_backup)
def _(draw: Draw) -> Call:
    n, m = draw.size(20), draw.size(recipes.MOST_ACTIONS)
    seen = draw.usually([[0, 1, 2, 3]], [[0], [1], [0, 0, 2], [1, 300], [200]])
    counts = draw.filled(seen, n, m, n)
    arrays = counts, counts.sum(axis=2) * draw.amounts(n, m), draw.amounts(n)
    given = {"m": draw.usually([1, 2], [3, 4, 1000]), "gamma": draw.rate(0.999)}
    return Call(arrays, given | {"r_max": float(draw.amounts(1)[0])})
