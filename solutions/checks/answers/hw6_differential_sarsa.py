"""Right and wrong answers to hw6_differential_sarsa."""

from rlcourse.teach.judging import right, wrong

from .hw2_td import ACTING, BY_CUMSUM, STUCK

SOLVE = "system = ...np.eye(n)[-1])"
COIN = "rng.random() < epsilon"
STYLES = [
    right(
        COIN,
        "not rng.uniform() < 1 - epsilon",
        "rng.integers(0, n_actions)",
        "rng.choice(n_actions)",
    ),
    right("w += alpha * delta * x", "w = (w + alpha * delta * x).astype(np.float32)"),
]
RATE = [
    wrong("rate_fixed", "average_reward += beta * delta", "pass"),
    wrong("rate_by_reward", "beta * delta", "beta * (r - average_reward)"),
    wrong("rate_decays", "beta * delta", "beta * (delta - average_reward)"),
    wrong("swapped", "beta * delta", "alpha * delta", "w += alpha", "w += beta"),
]

ANSWERS = {
    "long_run": [
        right(SOLVE, "d = np.linalg.matrix_power((chain + np.eye(n)) / 2, 2**32)[0]"),
        right(
            SOLVE,
            "values, vectors = np.linalg.eig(chain.T)\n"
            "d = vectors[:, np.argmin(abs(values - 1))]\n"
            "d = (d / d.sum()).real",
        ),
        right(SOLVE, "d = np.linalg.solve((np.eye(n) - chain + 1).T, np.ones(n))"),
        wrong("transposed", SOLVE, "d = np.linalg.matrix_power(chain, 999) @ np.full(n, 1 / n)"),
        wrong("unit_length", "return d", "d /= np.linalg.norm(d)\nreturn d"),
        wrong("uniform_chain", 'np.einsum("sa,sat->st", policy, P)', "P.mean(axis=1)"),
        wrong("uniform_rewards", "(policy * R).sum", "R.mean"),
        wrong("unweighted", "d @ (policy * R).sum(axis=1)", "(policy * R).sum() / n"),
        wrong(None, SOLVE, "d = np.linalg.matrix_power(chain, 1000)[0]"),
        wrong(
            None,
            SOLVE,
            "values, vectors = np.linalg.eig(chain.T)\n"
            "d = vectors[:, np.argmax(abs(values))].real\nd = d / (d.sum() or 1)",
        ),
    ],
    "differential_sarsa": [
        *STYLES,
        right(
            "if rng.random()...range(n_actions)]))",
            "q = np.array([features(s, b) for b in range(n_actions)]) @ w\n"
            "return rl.epsilon_greedy(q, epsilon, rng)",
        ),
        *RATE,
        wrong("no_rate", "r - average_reward", "r"),
        wrong("rate_sign", "r - average_reward", "r + average_reward"),
        wrong("discount", "+ w @", "+ 0.9 * w @"),
        wrong("old_action", "features(s2, a2)", "features(s2, a)"),
        wrong("next_gradient", "delta * x", "delta * features(s2, a2)"),
        wrong("full_gradient", "delta * x", "delta * (x - features(s2, a2))"),
        wrong("redrawn", "= s2, a2", "= s2, choose(s2)"),
        wrong("max", "w @ features(s2, a2)", "max(w @ features(s2, b) for b in range(n_actions))"),
        wrong("greedy", COIN, "False"),
        wrong("too_short", "range(steps)", "range(steps - 1)"),
        wrong("early_reset", "= s2, a2", "= env.reset()[0], a2"),
        wrong("shape", "return w, average_reward", "return w"),
        wrong("same_action", "s, a = s2, a2", "s = s2"),
        wrong("old_state", "choose(s2)", "choose(s)"),
        wrong(
            "first_greedy",
            "a = choose(s)",
            "a = np.argmax([w @ features(s, b) for b in range(n_actions)])",
        ),
        wrong("first_blind", "a = choose(s)", "a = rng.integers(n_actions)"),
        wrong(
            "late_delta",
            "alpha * delta",
            "alpha * (r - average_reward + w @ (features(s2, a2) - x))",
        ),
        wrong("rate_product", "beta * delta", "alpha * beta * delta"),
        right("average_reward = 0.0", "average_reward, rng = 0.0, np.random.default_rng(0)"),
    ],
    "n_step_differential_sarsa": [
        *STYLES,
        right(
            "len(rewards) == n",
            "len(rewards) >= n",
            "waiting.pop(0)",
            "waiting[-n]",
            "sum(rewards) - n * average_reward",
            "np.sum(np.array(rewards[-n:]) - average_reward)",
            "rewards.pop(0)",
            "pass",
        ),
        RATE[0],
        wrong("rate_once", "n * average_reward", "average_reward"),
        wrong("n_plus_1", "waiting, rewards = [], []", "waiting, rewards, n = [], [], n + 1"),
        wrong("newest", "waiting.pop(0)", "waiting[-1]"),
        wrong("full_gradient", "delta * x", "delta * (x - features(s, a))"),
        wrong(None, "rewards.pop(0)", "rewards.pop()"),
        wrong(None, "len(rewards) == n", "len(rewards) == 3"),
        wrong("old_rates", "append(r)", "append(r - average_reward)", " - n * average_reward", ""),
        wrong(
            "late",
            "delta = sum...w @ x",
            "delta = sum(rewards) - n * average_reward + w @ (features(s, a) - x)\ndelta *= t >= n",
            "_ in range(steps)",
            "t in range(steps)",
        ),
    ],
    "differential_q_learning": [
        *STYLES,
        right("values(s2).max()", "w @ features(s2, np.argmax(values(s2)))"),
        *RATE,
        wrong("no_rate", "r - average_reward", "r"),
        wrong("uniform", COIN, "True"),
        wrong("max_here", "values(s2).max()", "values(s).max()"),
        STUCK,
        wrong("stale", "for _ in", "q = values(s)\nfor _ in", "- w @ x", "- q[a]\nq = values(s2)"),
        wrong("rate_if_greedy", "beta * delta", "beta * delta * (a == values(s).argmax())"),
    ],
    "unbiased_differential_td": [
        BY_CUMSUM,
        right(
            "_ in range(steps)",
            "t in range(steps)",
            "trace += ...trace)",
            "trace = 1 - (1 - beta) ** (t + 1)",
        ),
        right("for _ in", "v = list(v)\nfor _ in", "beta / trace * delta", "delta * beta / trace"),
        *ACTING,
        wrong("plain_beta", "beta / trace", "beta"),
        wrong("trace_ahead", "average_reward = trace = 0.0", "average_reward, trace = 0.0, beta"),
        wrong("sample_mean", "beta * (1 - trace)", "beta"),
        wrong("alpha_too", "alpha * delta", "alpha / trace * delta"),
        wrong("rate_by_reward", "trace * delta", "trace * (r - average_reward)"),
        wrong(None, "trace += ...trace)", "trace *= 1 - beta"),
        STUCK,
    ],
}
