"""Right and wrong answers to hw8_exploration."""

from rlcourse.teach.judging import BODY, right, wrong

from .hw2_td import ENDINGS, STUCK

ROOT = "np.sqrt(np.log(N.sum()) / N[a])"
NOISE = "rng.standard_normal(len(mean))"
SCORE = "((np.arange(len(h)) == a) - pi)"
MEAN = "baseline += (r - baseline) / (t + 1)"
CHOICE = "rl.epsilon_greedy(q[s], epsilon, rng)"
BONUS = "c / np.sqrt(N[s, a])"

ANSWERS = {
    "ucb_choice": [
        right(
            BODY,
            "bounds = Q + c * np.sqrt(np.log(max(N.sum(), 1)) / np.maximum(N, 1))\n"
            "return bounds, int(np.argmax(bounds) if N.all() else np.argmin(N))",
        ),
        right("bounds.argmax()", "list(bounds).index(max(bounds))"),
        right(f"c * {ROOT}", "(c * c * np.log(sum(N)) / N[a]) ** 0.5"),
        wrong("t_plus_1", "N.sum()", "N.sum() + 1"),
        wrong("own_count", "N.sum()", "N[a]"),
        wrong("t_arms", "N.sum()", "len(N)"),
        wrong("log10", "np.log", "np.log10"),
        wrong("no_root", "np.sqrt", ""),
        wrong("c_inside", "c * np.sqrt(", "np.sqrt(c * "),
        wrong("n_plus_1", "/ N[a]", "/ (N[a] + 1)"),
        wrong("greedy", "bounds.argmax()", "np.where(N > 0, Q, np.inf).argmax()"),
        wrong("last_tie", "bounds.argmax()", "len(Q) - 1 - bounds[::-1].argmax()"),
        wrong("untried_plain", "np.full(len(Q), np.inf)", "Q.copy()"),
        wrong("from_0", "bounds.argmax()", "bounds.clip(0).argmax()"),
        wrong(None, "np.inf", "1e9"),
    ],
    "gaussian_posterior": [
        right("1 / np.sqrt(precision)", "precision**-0.5"),
        right("mean = (...) / precision", "mean = Q + (prior_mean - Q) / prior_std**2 / precision"),
        right(
            BODY,
            "gain = prior_std**2 / (N * prior_std**2 + sigma**2)\n"
            "return prior_mean + gain * N * (Q - prior_mean), sigma * np.sqrt(gain)",
        ),
        wrong("variance", "np.sqrt(precision)", "precision"),
        wrong("root_precision", "1 / np.sqrt", "np.sqrt"),
        wrong("mean_for_sum", "N * Q", "Q"),
        wrong("no_prior_mean", "prior_mean / prior_std**2 + ", ""),
        wrong("bare_prior", "prior_mean / prior_std**2", "prior_mean"),
        wrong("noise_unsquared", "N / sigma**2", "N / sigma", "Q / sigma**2", "Q / sigma"),
        wrong("no_count", "N / sigma**2", "np.ones(len(N)) / sigma**2"),
        wrong("times_std", ") / precision", ") / precision**0.5"),
    ],
    "thompson_choice": [
        right(BODY, "return int(np.argmax(rng.normal(mean, std)))"),
        right(NOISE, "np.random.randn(len(mean))"),
        right(BODY, "return max(range(len(mean)), key=lambda a: rng.normal(mean[a], std[a]))"),
        wrong("greedy", "guesses.argmax", "mean.argmax"),
        wrong("bound", f" * {NOISE}", ""),
        wrong("lowest", "argmax", "argmin"),
        wrong("variance", "std * ", "std**2 * "),
        wrong("root", "std * ", "np.sqrt(std) * "),
        wrong("unit", "std * ", ""),
        wrong("one_draw", NOISE, "rng.standard_normal()"),
        wrong("uniform_noise", NOISE, "rng.random(len(mean))"),
        wrong("from_0", "guesses.argmax", "guesses.clip(0).argmax"),
        wrong("not_an_action", "argmax", "max"),
    ],
    "gradient_bandit": [
        right("rng.choice(len(h), p=pi)", "np.argmax(h + rng.gumbel(size=len(h)))"),
        right("h += alpha", "h = h + alpha", "h.max()", "np.logaddexp.reduce(h)"),
        right(
            "baseline = 0.0",
            "baseline, seen = 0.0, []",
            MEAN,
            "seen.append(r)\nbaseline = np.mean(seen)",
        ),
        wrong("includes_own", MEAN, "", "h += alpha", f"{MEAN}\nh += alpha"),
        wrong("no_baseline", "alpha * (r - baseline)", "alpha * r"),
        wrong("fading", "/ (t + 1)", "* alpha"),
        wrong("count_from_2", "(t + 1)", "(t + 2)"),
        wrong("loses_first", "(t + 1)", "max(t, 1)"),
        wrong("only_chosen", SCORE, "(np.arange(len(h)) == a) * (1 - pi)"),
        wrong("one_pi", "- pi)", "- pi[a])"),
        wrong("sign", "h += ", "h -= "),
        wrong("ignores_h", "env.reset()", "env.reset()\nh = np.zeros(len(h))"),
        wrong("stale", "h - h.max()", "h0 - h0.max()", "env.reset()", "env.reset()\nh0 = h.copy()"),
        wrong("shifted", "weights = np", "h -= h.max()\nweights = np"),
        wrong("greedy", "rng.choice(len(h), p=pi)", "pi.argmax()"),
        wrong("uniform", ", p=pi", ""),
        wrong(None, "h - h.max()", "h"),
        wrong(None, "a = rng", "first = first if t else pi\na = rng", "p=pi", "p=first"),
    ],
    "bonus_q_learning": [
        right(CHOICE, "q[s].argmax() if rng.random() >= epsilon else rng.choice(q.shape[1])"),
        right("np.zeros(q.shape)", "np.zeros(q.shape, int)\nq = q.copy()"),
        right(BONUS, "c * N[s, a] ** -0.5"),
        wrong("terminal", "0.0 if terminated else ", ""),
        ENDINGS[1],
        STUCK,
        wrong("recount", "done = False", "done, N = False, np.zeros(q.shape)"),
        wrong("count_from_2", "np.zeros", "np.ones"),
        wrong("per_state", BONUS, "c / np.sqrt(N[s].sum())"),
        wrong("n_plus_1", BONUS, "c / np.sqrt(N[s, a] + 1)"),
        wrong("no_root", BONUS, "c / N[s, a]"),
        wrong("no_last_bonus", "r + bonus", "r + bonus * (not terminated)"),
        wrong("gamma_bonus", "r + bonus", "r + gamma * bonus"),
        wrong("max_here", "q[s2].max()", "q[s].max()"),
        wrong("greedy", CHOICE, "q[s].argmax()"),
        wrong("bonus_in_choice", "(q[s], eps", "(q[s] + c / np.sqrt(N[s] + 1), eps"),
    ],
    "rmax_backup": [
        right("tries >= m", "tries > m - 1"),
        right("gamma * chances @ v", "gamma * sum(chances * v)"),
        right(
            BODY,
            "N = counts.sum(axis=2)\n"
            "known = (totals + gamma * counts @ v) / np.maximum(N, 1)\n"
            "return np.where(N < m, r_max / (1 - gamma), known)",
        ),
        wrong("more_than_m", ">= m", "> m"),
        wrong("per_state", "counts[s, a] / tries", "counts[s, a] / counts[s].sum()"),
        wrong("stays", "r_max / (1 - gamma)", "r_max + gamma * v[s]"),
        wrong("best_v", "r_max / (1 - gamma)", "r_max + gamma * v.max()"),
        wrong("paid_once", "r_max / (1 - gamma)", "r_max"),
        wrong("raw_total", "totals[s, a] / tries", "totals[s, a]"),
    ],
}
