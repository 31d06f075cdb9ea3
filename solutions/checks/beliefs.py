"""Hidden checks for the exercises of hw8_exploration that weigh up arms: bounds and beliefs."""

import itertools
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.random import Generator

from rlcourse.teach.judging import Answer, Call, Draw, Exercise, Rng, Slips, drawn_inputs, working

from . import recipes
from .common import add_edge_cases, add_integer_check
from .scenes import between, luck

LECTURE = "11_exploration.ipynb#"


def ucb_bonus(N: np.ndarray, a: int, c: float, slip: Slips) -> float:
    t = len(N) if "t_arms" in slip else N[a] if "own_count" in slip else N.sum()
    t += "t_plus_1" in slip
    log = t if "no_log" in slip else np.log(max(t, 1))
    log /= np.log(10) if "log10" in slip else np.log(2) if "log2" in slip else 1
    n = max(N[a] + ("n_plus_1" in slip), 1) ** (2 if "n_outside" in slip else 1)
    inside = log / n * (c if "c_inside" in slip else 1) * (2 if "twice" in slip else 1)
    scale = 1 if slip & {"c_inside", "no_c"} else c
    return (-scale if "minus" in slip else scale) * inside ** (1 if "no_root" in slip else 0.5)


def ucb_rule(Q: np.ndarray, N: np.ndarray, *, c: float, slip: Slips) -> tuple[np.ndarray, int]:
    bounds = Q + [ucb_bonus(N, a, c, slip) for a in range(len(Q))]
    for a, n in enumerate(N):
        if n:
            working("U({}) = {} + {} × √(ln {} / {}) = {}", a, Q[a], c, N.sum(), n, bounds[a])
        else:
            working("arm {} is untried, so it beats every arm that has been tried", a)
    untried = Q if "untried_plain" in slip else bounds if "untried_once" in slip else np.inf
    untried = -np.inf if "untried_never" in slip else 0.0 if "untried_0" in slip else untried
    ranks = np.where(N > 0, Q if "greedy" in slip else bounds, untried)
    ranks = ranks.clip(0) if "from_0" in slip else ranks
    best = np.flatnonzero(ranks == (ranks.min() if "lowest" in slip else ranks.max()))
    arm = best[-1 if "last_tie" in slip or ("last_untried" in slip and not N.all()) else 0]
    working("the first of the best is arm {}", arm)
    return np.ma.array(bounds, mask=N == 0), arm


ucb_choice = Exercise(
    "ucb_choice",
    LECTURE + "Upper-Confidence-Bounds",
    returns=["bounds", "arm"],
    rule=ucb_rule,
    mistakes={
        "t_arms": "taking t to be the number of arms",
        "own_count": "taking the logarithm of the arm's own count instead of the total",
        "t_plus_1": "taking the logarithm of t + 1",
        "no_log": "leaving out the logarithm",
        "log10": "taking the logarithm to base 10",
        "log2": "taking the logarithm to base 2",
        "n_plus_1": "dividing by N + 1",
        "n_outside": "dividing by N outside the square root",
        "c_inside": "putting c inside the square root",
        "twice": "putting a factor of 2 inside the square root",
        "no_c": "leaving out c",
        "no_root": "leaving out the square root",
        "minus": "subtracting the bonus",
        "greedy": "choosing by the means instead of the bounds",
        "lowest": "choosing the lowest bound",
        "from_0": "starting the search for the highest bound at 0",
        "last_tie": "taking the last of several best arms",
        "last_untried": "taking the last of several untried arms",
        "untried_plain": "giving an untried arm no bonus",
        "untried_once": "treating an untried arm as if it had been pulled once",
        "untried_0": "leaving an untried arm's bound at 0",
        "untried_never": "never choosing an untried arm while there is a tried one",
    },
    textbook=True,
)


def ucb_replay(answer: Answer, Q: Any, N: Any, c: float, *only: str) -> None:
    answer.replay(np.array(Q, float), np.array(N), c=c, only=only)


@ucb_choice.part("bounds", 1.5)
def _(answer: Answer, rng: Generator) -> None:
    for arms, c in (4, 2.0), (6, between(rng, 0.3, 0.8)), (3, 0.0), (1, 1.0):
        Q, N = rng.uniform(-3, 2, arms).round(2), rng.permutation(arms + 2)[:arms] + 1
        ucb_replay(answer, Q, N, c, "bounds")
    ucb_replay(answer, [-1, 2], [1, 900], 3.0, "bounds")
    ucb_replay(answer, [2], [1], 2.0, "bounds")


@ucb_choice.part("choice", 0.5)
def _(answer: Answer, rng: Generator) -> None:
    # With equal counts, every arm has the same bonus, right or wrong.
    for Q in [-9, -6, -8], [1, 2, 4], [4, 2], [1, 3, 3], [1, 1 + 1e-6]:
        ucb_replay(answer, Q, [2] * len(Q), 0.5, "arm")
    if answer.passed():
        for Q, N in ([2, 1], [9, 1]), ([1, 4], [1, 9]), ([1, 2, 0], [2, 8, 1]):
            ucb_replay(answer, Q, N, 2.0)


@ucb_choice.part("untried arms", 1)
def _(answer: Answer, rng: Generator) -> None:
    cases = [([5, -3], [1, 0], 2.0), ([5, -3], [4, 0], 0.0), ([0, 1e12, 0], [2, 3, 0], 1.0)]
    cases += [([-3, 5], [0, 4], 0.5), ([-5, -6], [2, 0], 1.0)]
    if answer.passed("choice"):
        cases += [([4, 1, 2], [3, 0, 0], 1.0), ([1, 3, 2], [0, 0, 0], 2.0)]
        cases += [([1, 2, 3], [2, 0, 5], 2.0)]
    for Q, N, c in cases:
        ucb_replay(answer, Q, N, c, *([] if answer.passed() else ["arm"]))


@ucb_choice.edge_case("every pattern of untried arms")
def _(answer: Answer, rng: Generator) -> None:
    for *N, c in itertools.product((0, 1), repeat=4):
        ucb_replay(answer, [-1, 2, 1], N, 2.0 * c)
    ucb_replay(answer, [0] * 10, [1, 1, 1, 0, 1, 1, 1, 1, 0, 0], 1.0)


@ucb_choice.edge_case("a tie between arms with different counts")
def _(answer: Answer, rng: Generator) -> None:
    for N in [3, 1, 2], [1, 3, 2]:
        ucb_replay(answer, [1, 1, 1], N, 0.0)


@ucb_choice.edge_case("as many pulls as there may be")
def _(answer: Answer, rng: Generator) -> None:
    ucb_replay(answer, [0] * recipes.MOST_ACTIONS, [1000] * recipes.MOST_ACTIONS, 100.0)


@ucb_choice.edge_case("means far below 0")
def _(answer: Answer, rng: Generator) -> None:
    ucb_replay(answer, [-1e12, -5e11], [1, 1], 0.0)


def posterior_rule(
    Q: np.ndarray, N: np.ndarray, *, prior_mean: float, prior_std: float, sigma: float, slip: Slips
) -> tuple[np.ndarray, np.ndarray]:
    s0, sigma = (sigma, prior_std) if "swapped" in slip else (prior_std, sigma)
    prior = s0 ** (-1 if "prior_unsquared" in slip else -2)
    each = 1.0 if "unit_noise" in slip else sigma ** (-1 if "noise_unsquared" in slip else -2)
    n = np.maximum(N, 1) if "untried_once" in slip else N + ("n_plus_1" in slip)
    precision = prior + each * (np.ones(len(N)) if "no_count" in slip else n)
    weight = 1 if "bare_prior" in slip else 1 / s0 if "prior_by_std" in slip else prior
    n = N > 0 if "tried_once" in slip else 1 if "mean_for_sum" in slip else n
    total = prior_mean * weight * ("no_prior_mean" not in slip)
    total += Q * n * (1 if "bare_sum" in slip else each)
    mean = total * precision ** (-0.5 if "times_std" in slip else 1 if "times" in slip else -1)
    power = -1 if "variance" in slip else 0.5 if "root_precision" in slip else -0.5
    for a, p in enumerate(precision):
        working("arm {}: 1 / s² = 1 / {}² + {} / {}² = {}", a, s0, N[a], sigma, p)
        text = "    s = {}, and m = ({} / {}² + {} × {} / {}²) / {} = {}"
        working(text, p**power, prior_mean, s0, N[a], Q[a], sigma, p, mean[a])
    return mean, precision**power


gaussian_posterior = Exercise(
    "gaussian_posterior",
    LECTURE + "Gaussian-Rewards",
    returns=["mean", "std"],
    rule=posterior_rule,
    mistakes={
        "swapped": "swapping the prior's standard deviation with the noise's",
        "prior_unsquared": "not squaring the prior's standard deviation",
        "noise_unsquared": "not squaring sigma",
        "unit_noise": "taking sigma to be 1",
        "untried_once": "treating an untried arm as if it had been pulled once",
        "n_plus_1": "counting one pull too many",
        "no_count": "leaving the count out of the precision",
        "no_prior_mean": "leaving out the prior's mean",
        "bare_prior": "not dividing the prior's mean by its variance",
        "mean_for_sum": "using the mean reward where the sum, N × Q, belongs",
        "tried_once": "using a tried arm's mean reward where the sum, N × Q, belongs",
        "prior_by_std": "dividing the prior's mean by its standard deviation, not its variance",
        "bare_sum": "not dividing the sum of the rewards by sigma squared",
        "times_std": "scaling the mean by the standard deviation instead of the variance",
        "times": "multiplying the mean by the precision instead of dividing",
        "variance": "returning the variance as the standard deviation",
        "root_precision": "returning one over the standard deviation",
    },
)


def posterior_replay(
    answer: Answer, rng: Generator, N: list[int], s0: float, sigma: float, only: list[str]
) -> None:
    Q = (rng.uniform(0.5, 3, len(N)) * (-1) ** np.arange(len(N))).round(2)
    given = {"prior_mean": between(rng, -3, -1) * (-1) ** len(N), "prior_std": s0, "sigma": sigma}
    answer.replay(Q, np.array(N), **given, only=only)


def add_unit_part(result: str) -> None:
    @gaussian_posterior.part(result, 1)
    def _(answer: Answer, rng: Generator) -> None:
        for N in [3, 0, 1, 8], [15]:
            posterior_replay(answer, rng, N, 1.0, 1.0, [result])


add_unit_part("mean")
add_unit_part("std")


@gaussian_posterior.part("other variances", 1)
def _(answer: Answer, rng: Generator) -> None:
    right = [result for result in gaussian_posterior.returns if answer.passed(result)]
    for s0, sigma in (2.0, 0.5), (0.5, 4.0), (between(rng, 3, 9), between(rng, 1.2, 2)):
        posterior_replay(answer, rng, [3, 0, 1, 400, 6] if right else [0, 0], s0, sigma, right)


thompson_choice = Exercise(
    "thompson_choice",
    LECTURE + "Thompson-Sampling",
    mistakes={
        "greedy": "choosing the highest mean, with no draw",
        "bound": "choosing the highest mean + std, with no draw",
        "lowest": "choosing the lowest draw",
        "from_0": "starting the search for the highest draw at 0",
        "variance": "scaling the draws by the variance instead of the standard deviation",
        "root": "scaling the draws by the square root of the standard deviation",
        "unit": "giving every draw a standard deviation of 1",
        "no_mean": "leaving the means out of the draws",
        "uniform_noise": "drawing uniform noise from 0 to 1 instead of normal noise",
        "one_draw": "using one random number for all the arms",
    },
)
# Equally likely values of a uniform and of a normal draw. Sums over them are good to about 0.001.
UNIFORM = (np.arange(2000) + 0.5) / 2000
NORMAL = np.array([*map(NormalDist().inv_cdf, UNIFORM)])


def chances_of_best(mean: np.ndarray, std: np.ndarray, noise: np.ndarray = NORMAL) -> np.ndarray:
    """How often each arm has the highest mean + std * noise, each with noise of its own."""
    draws = mean[:, None] + std[:, None] * noise
    beaten = np.array([np.searchsorted(row, draws) / len(noise) for row in draws])
    beaten[range(len(mean)), range(len(mean))] = 1
    wins = beaten.prod(axis=0).mean(axis=1)
    return wins / wins.sum()


def require_draws(answer: Answer, rng: Generator, means: Any, stds: Any, when: str) -> None:
    """Each chance must be 0 or well above the error of `chances_of_best`."""
    mean, std = np.array(means, float), np.array(stds, float)
    arms, shared = np.eye(len(mean)), (mean + np.outer(NORMAL, std)).argmax(axis=1)
    floored = chances_of_best(np.append(mean, 0), np.append(std, 0))  # arm 0 gets 0's wins
    rivals = {
        "from_0": floored[:-1] + floored[-1] * arms[0],
        "greedy": arms[mean.argmax()],
        "bound": arms[(mean + std).argmax()],
        "lowest": chances_of_best(-mean, std),
        "variance": chances_of_best(mean, std**2),
        "root": chances_of_best(mean, std**0.5),
        "unit": chances_of_best(mean, std**0),
        "no_mean": chances_of_best(0 * mean, std) if std.any() else arms[0],
        "uniform_noise": chances_of_best(mean, std, UNIFORM),
        "one_draw": arms[shared].mean(axis=0),
    }
    words = f"With mean = {means} and std = {stds}"
    chances = chances_of_best(mean, std)
    if len(mean) == 2 and std.any():
        gap, spread = mean[1] - mean[0], np.hypot(*std)
        chances = np.array([NormalDist().cdf(sign * gap / spread) for sign in (-1, 1)])
        words += (
            f" (arm 1 leads by a normal amount with mean {gap:g} and std {spread:.3g}, which is "
            f"above 0 with chance Φ({gap:g} / {spread:.3g}) = {chances[1]:.3f})"
        )
    call = Call([mean, std, luck(rng)], {}, 500 if std.any() else 20)
    rows = {key: [row] for key, row in rivals.items()}
    answer.chooses([chances], call, [words], rows, when)


@thompson_choice.part("no doubt", 0.5, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    for means in [10, 0, 40], [20, 10], [5], [-30, -10, -20]:
        when = f"every std 0 and {'negative' if max(means) < 0 else 'positive'} means"
        require_draws(answer, rng, means, [0] * len(means), when)


@thompson_choice.part("one uncertain arm", 1, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    # One draw decides each of these, so it does not matter whether the arms share it.
    for means, stds in ([3, 0], [0, 4]), ([0, 0.125], [0.25, 0]), ([-2, -1], [1, 0]):
        require_draws(answer, rng, means, stds, f"mean = {means} and std = {stds}")


@thompson_choice.part("several uncertain arms", 0.5, statistical=True)
def _(answer: Answer, rng: Generator) -> None:
    require_draws(answer, rng, [9, 9, 9], [1, 1, 1], "several uncertain arms")
    if answer.passed():
        require_draws(answer, rng, [1, 6], [3, 4], "several uncertain arms")
        require_draws(
            answer, rng, [0, 0, 0], [0.01, 0.01, 5], "equal means, and stds of 0.01, 0.01 and 5"
        )
        require_draws(
            answer, rng, [-1, -3, -2, -1.5], [0.5, 3, 1, 0], "four arms, one of them with no doubt"
        )
        # The arm with the highest mean is the least likely to be the best.
        require_draws(
            answer, rng, [1, 0, 0], [0, 50, 50], "a sure arm beside two very uncertain ones"
        )


@thompson_choice.edge_case("very small and very large numbers")
def _(answer: Answer, rng: Generator) -> None:
    for means, stds in ([0, 0.001], [0.001, 0]), ([-50_000, -49_000], [1000, 0]):
        require_draws(answer, rng, means, stds, f"mean = {means} and std = {stds}")


@thompson_choice.edge_case("large means that nearly tie")
def _(answer: Answer, rng: Generator) -> None:
    require_draws(answer, rng, [49_999.75, 50_000], [0, 0], "large means that nearly tie")


@thompson_choice.edge_case("many arms, and a long shot")
def _(answer: Answer, rng: Generator) -> None:
    n = recipes.MOST_ACTIONS
    require_draws(answer, rng, [0] * n, [1] * n, "many arms")
    require_draws(answer, rng, [*range(n, 0, -1)], [0] * (n - 1) + [100], "many arms")
    require_draws(answer, rng, [2.1] + [0] * (n - 1), [0] + [1] * (n - 1), "many long shots")
    for means, stds in ([0, 2], [1, 0]), ([50_000, 50_000], [0, 1000]), ([3], [2]):
        require_draws(answer, rng, means, stds, f"mean = {means} and std = {stds}")


add_integer_check(thompson_choice, np.zeros(2), np.ones(2), Rng())


@gaussian_posterior.edge_case("a sharp prior and little noise")
def _(answer: Answer, rng: Generator) -> None:
    posterior_replay(answer, rng, [1, 3], 0.001, 0.001, [])


add_edge_cases(ucb_choice, c=[0, 1000])
add_edge_cases(gaussian_posterior, prior_std=[0.001, 1000], sigma=[0.001, 1000], prior_mean=[0])


def drawn_arms(draw: Draw) -> list[np.ndarray]:
    """`Q` and `N`."""
    arms = draw.size(recipes.MOST_ACTIONS)
    counts = draw.usually([[1, 2, 4, 0], [1, 2, 4]], [[0], [1], [0, 1], [0, 1000], [1, 1000]])
    return [draw.amounts(arms), draw.filled(counts, arms)]


@drawn_inputs(ucb_choice)
def _(draw: Draw) -> Call:
    return Call(drawn_arms(draw), {"c": draw.setting(2, 0, 0.001, 1, 1000)})


@drawn_inputs(gaussian_posterior)
def _(draw: Draw) -> Call:
    spreads = {name: draw.setting(2, 0.001, 0.5, 1, 1000) for name in ("prior_std", "sigma")}
    return Call(drawn_arms(draw), {"prior_mean": float(draw.amounts(1)[0]), **spreads})
