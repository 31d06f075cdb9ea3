"""Right and wrong answers to hw7_deep_rl."""

from rlcourse.teach.judging import right, wrong

from .hw2_td import ENDINGS
from .hw5_control import TERMINAL

DRAW = "rng.choice(n_actions, p=softmax_score(X, theta, 0)[0])"
POLICY = [
    right(DRAW, "np.argmax(X @ theta + rng.gumbel(size=n_actions))"),
    right("softmax_score(X, theta, a)[1]", "(X[a] - softmax_score(X, theta, a)[0] @ X)"),
    right("for _ in", "theta = theta.astype(np.float32)\nfor _ in"),
    wrong("likeliest", DRAW, "np.argmax(X @ theta)"),
    wrong("no_mean", "softmax_score(X, theta, a)[1]", "X[a]"),
    wrong("descent", "theta +=", "theta -="),
]
MASK = "np.where(terminated, 0.0, values)"
TARGETS = [
    right(MASK, "values * (1 - terminated)"),
    right(
        "return rewards...values)", "values[terminated] = 0\nreturn list(rewards + gamma * values)"
    ),
    wrong("no_gamma", "gamma * np", "np"),
    wrong("terminal", MASK, "values"),
    wrong("cut_is_end", "(terminated, 0.0", "(terminated | truncated, 0.0"),
    wrong("both", "(terminated, 0.0", "(terminated & ~truncated, 0.0"),
    wrong("masks_reward", "return rewards", "return ~terminated * rewards"),
    wrong("inverted_end", MASK, "values * terminated"),
    wrong("shape", MASK, "values[:, None] * ~terminated"),
]

ANSWERS = {
    "softmax_score": [
        right(
            "pi = np.exp(...sum()", "pi = np.exp(preferences - np.logaddexp.reduce(preferences))"
        ),
        right("X[a] - pi @ X", "X.T @ (np.eye(len(X))[a] - pi)"),
        right("X[a] - pi @ X", "sum(p * (X[a] - x) for p, x in zip(pi, X))"),
        wrong("no_mean", " - pi @ X", ""),
        wrong("plain_mean", "pi @ X", "X.mean(axis=0)"),
        wrong("times_pi", "X[a] - pi @ X", "pi[a] * (X[a] - pi @ X)"),
        wrong("twice", "return pi", "pi = np.exp(pi) / np.exp(pi).sum()\nreturn pi"),
        wrong("nan", " - preferences.max()", ""),
        wrong("clipped", "preferences - preferences.max()", "preferences.clip(-700, 700)"),
        wrong("own_term", "pi @ X", "pi[a] * X[a]"),
    ],
    "reinforce": [
        *POLICY,
        wrong("no_decay", "gamma**t * ", ""),
        wrong("whole", "* g * ", "* sum(gamma**k * r for k, r in enumerate(rewards)) * "),
        wrong("mean", "scores[t]", "scores[t] / len(scores)"),
        ENDINGS[3],
        wrong("from_end", "gamma**t", "gamma ** (len(rewards) - 1 - t)"),
        wrong(
            "uncleared",
            "for _ in",
            "total = 0 * theta\nfor _ in",
            "theta += alpha",
            "total += alpha",
            "scores[t]",
            "scores[t]\ntheta += total * (t == 0)",
        ),
    ],
    "dqn_targets": [
        *TARGETS,
        right("target.max(axis=1)", "np.array([max(row) for row in target])"),
        wrong("online", "target.max", "online.max"),
        wrong("max_all", "axis=1", ""),
    ],
    "double_dqn_targets": [
        *TARGETS,
        right("target[np...best]", "np.take_along_axis(target, best[:, None], 1).ravel()"),
        wrong(None, "target[np...best]", "(target * (online.T == online.max(1)).T).sum(1)"),
        wrong("plain", "online.argmax", "target.argmax"),
        wrong("online", "= target[", "= online["),
        wrong("swapped", "online.argmax", "target.argmax", "= target[", "= online["),
    ],
    "n_step_replay": [
        right(
            "T, dtype=int",
            "T, dtype=np.int32",
            "return returns, last, discounts",
            "return np.stack([returns, last, discounts])",
        ),
        right("0.0 if terminated[last[t]] else", "(not terminated[k]) *"),
        right(
            "returns[t] += ...rewards[k]",
            "returns[t] = np.polyval(rewards[t : k + 1][::-1], gamma)",
        ),
        wrong("terminal", "0.0 if terminated[last[t]] else ", ""),
        wrong("cut_is_end", "terminated[last[t]]", "terminated[k] or truncated[k]"),
        wrong("runs_past_cut", " or truncated[k]", ""),
        wrong("n_plus_1", "t + n,", "t + n + 1,"),
        wrong("flat_rewards", "gamma ** (k - t) * ", ""),
        wrong("no_power", " ** (last[t] - t + 1)", ""),
        wrong("always_n", "(last[t] - t + 1)", "n"),
        wrong("first_flag", "terminated[last[t]]", "terminated[t]"),
        wrong("short_power", "- t + 1)", "- t)"),
    ],
    "actor_critic": [
        *POLICY,
        TERMINAL,
        ENDINGS[1],
        wrong("no_decay", "decay *= gamma", "pass"),
        wrong(
            "kept", "decay, done = 1.0, False", "done = False", "for _ in", "decay = 1\nfor _ in"
        ),
        wrong("swapped", "for _ in", "alpha, beta = beta, alpha\nfor _ in"),
        wrong(None, "decay * delta", "decay * (r + gamma * v_next)"),
        wrong("from_1", "decay, done = 1.0", "decay, done = gamma"),
        wrong("critic_decay", "beta * delta", "beta * decay * delta"),
    ],
}
