"""Right and wrong answers to hw5_control."""

from rlcourse.teach.judging import BODY, right, wrong

from .hw2_td import ENDINGS

COIN = "rng.random() < epsilon"
OTHER_COIN = right(COIN, "rng.binomial(1, epsilon)")
COPY = right("for _ in", "w = np.array(w, dtype=np.float32)\nfor _ in")
TERMINAL = wrong("terminal", "0.0 if terminated else ", "")
BACKWARDS = "for reward in rewards[::-1]:...gamma * g"
FORWARDS = "g = gamma ** len(rewards) * g + sum(gamma**k * r for k, r in enumerate(rewards))"
N_STEP = [
    OTHER_COIN,
    COPY,
    right(BACKWARDS, FORWARDS),
    TERMINAL,
    ENDINGS[1],
    wrong("no_power", BACKWARDS, FORWARDS, "gamma ** len(rewards)", "gamma"),
    wrong("always_n", BACKWARDS, FORWARDS, "gamma ** len(rewards)", "gamma**n"),
    wrong("no_flush", "(1 if done else n)", "n"),
    wrong("no_flush_at_cut", "1 if done", "1 if terminated"),
    wrong("one_flush", "while len(rewards)", "if len(rewards)"),
]
EXPECTATION = "(1 - epsilon) * q.max() + epsilon * q.mean()"

ANSWERS = {
    "tile_indices": [
        right("np.floor(scaled + k / tilings)", "np.ceil(scaled - k / tilings)"),
        right(
            "scaled + k / tilings).T",
            "scaled + k / tilings).T[::-1]",
            "indices[:, k]",
            "indices[:, -k]",
        ),
        right(
            BODY,
            """
            fine = ((states - low) * tiles * tilings / (high - low)).astype(int)
            shape = (tiles + 1,) * len(low) + (tilings,)
            return [
                [np.ravel_multi_index((*(row + k) // tilings, k), shape) for k in range(tilings)]
                for row in fine
            ]
            """,
        ),
        wrong("shared", "index = k", "index = 0"),
        wrong("unshifted", " + k / tilings", ""),
        wrong("narrow", "(tiles + 1)", "tiles"),
        wrong(
            "summed", "index = k", "index = k * (tiles + 1) ** len(low)", " * (tiles + 1) + ", " + "
        ),
        wrong("no_low", "(states - low)", "states"),
        wrong("towards_0", "np.floor(scaled + k", "np.trunc(scaled - k"),
        wrong("clipped", "k / tilings).T", "k / tilings).clip(0, tiles - 1).T"),
        wrong(
            "wrapped",
            "(tiles + 1)",
            "tiles",
            "index = k",
            "index = 0",
            "] = index",
            "] = index * tilings + k",
        ),
        wrong("narrow", "(tiles + 1)", "tiles", ").T", ").T[::-1]"),
    ],
    "n_step_sarsa": [
        *N_STEP,
        wrong("n_plus_1", "else n)", "else n + 1)"),
        wrong(
            "flat_rewards",
            "reward + gamma * g",
            "gamma * g",
            "x = waiting",
            "g += sum(rewards)\nx = waiting",
        ),
        wrong("newest", "waiting.pop(0)", "waiting[-1]"),
        wrong("max", "else w @ features(s, a)", "else values(s).max()"),
        wrong("fixed_alpha", "alpha * (", "0.1 * ("),
        wrong("inverted", COIN, "rng.random() > epsilon"),
        ENDINGS[3],
        wrong("reversed", "rewards[::-1]", "rewards"),
        wrong(None, "s, _ = env.reset()", "(s, _), epsilon = env.reset(), 0.98 * epsilon"),
        wrong("first_greedy", "a = choose(s)\n        waiting", "a = values(s).argmax()\nwaiting"),
    ],
    "n_step_expected_sarsa": [
        *N_STEP,
        right("q.max()", "q[np.isclose(q, q.max(), 2e-5, 2e-5)].mean()"),
        wrong("max", EXPECTATION, "q.max()"),
        wrong("mean", EXPECTATION, "q.mean()"),
        wrong("others", "q.mean()", "np.sort(q)[:-1].mean()"),
        wrong("short_sum", "q.mean()", "(q.sum() - q.max()) / n_actions"),
        wrong(
            "stale",
            "q = values(s)",
            "pass",
            "done = terminated or truncated",
            "done, q = terminated or truncated, values(s)",
        ),
    ],
    "watkins_q_lambda": [
        OTHER_COIN,
        COPY,
        right("z = gamma * lam * z +", "z +=", "s = s2", "s, z = s2, z * lam * gamma"),
        right("q[a] < q.max()", "a not in np.flatnonzero(np.isclose(q, max(q)))"),
        TERMINAL,
        ENDINGS[1],
        wrong("decay_by_lambda", "gamma * lam", "lam"),
        wrong("no_trace", "gamma * lam * z + ", ""),
        wrong("never_cut", "q[a] < q.max()", "False"),
        wrong("late_cut", "z[:] = 0", "pass", "s = s2", "s, z = s2, z * (q[a] == q.max())"),
        wrong("kept", "z = np.zeros(len(w))", "pass", "for _ in", "z = 0 * w\nfor _ in"),
        wrong(
            "kept_at_cut",
            "z = np.zeros(len(w))",
            "z *= not terminated",
            "for _ in",
            "z, terminated = 0 * w, True\nfor _ in",
        ),
        wrong(None, COIN, f"(explored := {COIN})", "q[a] < q.max()", "explored"),
        wrong("tie_cut", "q[a] < q.max()", "a != np.argmax(q)"),
        wrong("decay_after", "z + features(s, a)", "(z + features(s, a))"),
        wrong("cut_after", "q_next = ", "z *= q[a] == q.max()\nq_next = "),
    ],
    "normalised_sarsa": [
        OTHER_COIN,
        COPY,
        right("(x @ x)", "np.linalg.norm(x) ** 2"),
        TERMINAL,
        ENDINGS[1],
        wrong("old_action", "features(s2, a2)", "features(s2, a)"),
        wrong("length", "(x @ x)", "np.linalg.norm(x)"),
        wrong("by_sum", "(x @ x)", "x.sum()"),
    ],
}
