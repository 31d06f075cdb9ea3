"""Right and wrong answers to hw3_q_learning."""

from rlcourse.teach.judging import BODY, right, wrong

from .hw2_td import ENDINGS, STUCK

COIN = "rng.random() < epsilon"
TIES = "best[rng.integers(0, len(best))]"
CHOICE = "epsilon_greedy(q[s], epsilon, rng)"
INLINE = right(CHOICE, "q[s].argmax() if rng.random() >= epsilon else rng.choice(q.shape[1])")
EARLY = (  # the next action is chosen before the update, as Sarsa must
    f"a = {CHOICE}",
    "a = a2",
    "done = False",
    f"done, a2 = False, {CHOICE}",
    "env.step(a)",
    "env.step(a)\na2 = epsilon_greedy(q[s2], epsilon, rng)",
)
TERMINAL = wrong("terminal", "0.0 if terminated else ", "")

ANSWERS = {
    "epsilon_greedy": [
        right(COIN, "rng.uniform() >= 1 - epsilon", TIES, "rng.permutation(best)[0]"),
        right(
            BODY,
            "best = q == max(q)\n"
            "p = epsilon / len(q) + (1 - epsilon) * best / best.sum()\n"
            "return int(rng.choice(len(q), p=p))",
        ),
        right(
            BODY,
            "explore, noise = np.random.rand() < epsilon, rng.random(len(q))\n"
            "return np.array(np.argmax(noise if explore else (1 + noise) * (q == q.max())))",
        ),
        wrong(None, "q == np.max(q)", "np.isclose(q, np.max(q))"),
        wrong("first_tie", TIES, "best[0]"),
        wrong("last_tie", TIES, "best[-1]"),
        wrong("inverted", COIN, "rng.random() > epsilon"),
        wrong("normal_coin", COIN, "rng.standard_normal() < epsilon"),
        wrong("greedy", COIN, "False"),
        wrong("fixed_epsilon", COIN, "rng.random() < 0.1"),
        wrong(
            "excludes_best", "rng.integers(0, len(q))", "rng.choice(np.flatnonzero(q < q.max()))"
        ),
        wrong("short_range", "rng.integers(0, len(q))", "rng.integers(0, len(q) - 1)"),
        wrong("not_an_action", TIES, "q.max()"),
    ],
    "q_learning": [
        INLINE,
        right(*EARLY),
        right(CHOICE, "rl.epsilon_greedy(q[s], epsilon, rng)"),
        right("for _ in", "q = q.astype(np.float32)\nq[-1] = 0\nfor _ in"),
        TERMINAL,
        *ENDINGS[1:],
        wrong("sarsa", *EARLY, "q[s2].max()", "q[s2, a2]"),
        wrong("argmax", "q[s2].max()", "q[s2].argmax()"),
        wrong("max_here", "q[s2].max()", "q[s].max()"),
        wrong("max_all", "q[s2].max()", "q.max()"),
        wrong("max_from_0", "q[s2].max()", "max(0, *q[s2])"),
        wrong("no_gamma", "gamma * ", ""),
        wrong("reset_pair", "s, _ = env", "s = env"),
        wrong("sign", "+= alpha", "-= alpha"),
        wrong("uniform", CHOICE, "env.action_space.sample()"),
        wrong("greedy", CHOICE, "q[s].argmax()"),
        wrong("inverted", "(q[s], epsilon", "(q[s], 1 - epsilon"),
        wrong("borrowed", BODY, "return rl.q_learning(**locals())"),
        wrong(None, "for _ in", "start = q.copy()\nfor _ in", "(q[s], eps", "(start[s], eps"),
        STUCK,
        wrong("skips_last", "q_next =", "if terminated or truncated:\n    break\nq_next ="),
        wrong(None, "done = False", "done, epsilon = False, 0.99 * epsilon"),
        wrong("assigned", "+= alpha", "= alpha"),
        wrong(
            "normal_coin",
            CHOICE,
            "rng.integers(len(q[s])) if rng.normal() < epsilon else q[s].argmax()",
        ),
    ],
    "masked_q_learning": [
        right("q[s2][legal[s2]].max()", "np.where(legal[s2], q[s2], -np.inf).max()"),
        right("for _ in", "q[~legal] = -np.inf\nfor _ in", "q[s2][legal[s2]]", "q[s2]"),
        right(
            "q[s, a] += (...) / visits[s, a]",
            "n = visits[s, a]\nq[s, a] = ((n - 1) * q[s, a] + r + gamma * q_next) / n",
        ),
        TERMINAL,
        ENDINGS[1],
        wrong("max_illegal", "q[s2][legal[s2]]", "q[s2]"),
        wrong("times_mask", "q[s2][legal[s2]]", "(q[s2] * legal[s2])"),
        wrong("old_mask", "[legal[s2]]", "[options]"),
        wrong("recount", "done = False", "done, visits = False, np.zeros(q.shape)"),
        wrong("per_state", "visits[s, a] += 1", "visits[s] += 1"),
        wrong("count_from_2", "np.zeros(q.shape)", "np.ones(q.shape)"),
        wrong(
            "explores_illegal",
            "a = options[...rng)]",
            f"a = rng.integers(len(q[s])) if {COIN} else options[q[s, options].argmax()]",
        ),
        wrong(
            "greedy_illegal",
            "a = options[...rng)]",
            f"a = rng.choice(options) if {COIN} else q[s].argmax()",
        ),
    ],
    "expected_sarsa": [
        INLINE,
        right(*EARLY),
        right(
            "expected = ...mean()",
            "p = np.full(q.shape[1], epsilon / q.shape[1])\n"
            "p[np.argmax(q[s2])] += 1 - epsilon\n"
            "expected = p @ q[s2]",
        ),
        right("q[s2].max()", "q[s2][np.isclose(q[s2], q[s2].max(), 2e-5, 2e-5)].mean()"),
        TERMINAL,
        ENDINGS[1],
        wrong("max", "else expected", "else q[s2].max()"),
        wrong("mean", "else expected", "else q[s2].mean()"),
        wrong("sarsa", *EARLY, "else expected", "else q[s2, a2]"),
        wrong("short_sum", "q[s2].mean()", "np.sort(q[s2])[:-1].sum() / len(q[s2])"),
        wrong("others", "q[s2].mean()", "np.sort(q[s2])[:-1].mean()"),
        wrong("sum", "q[s2].mean()", "q[s2].sum()"),
        wrong("policy_here", "q[s2].max()", "q[s2, q[s].argmax()]"),
        wrong("every_tie", "q[s2].max()", "q[s2][q[s2] == q[s2].max()].sum()"),
    ],
    "double_q_learning": [
        right("mine[s2].argmax()", "epsilon_greedy(mine[s2], 0.0, rng)"),
        right("rng.random() < 0.5", "rng.integers(2)"),
        right("q1[s] + q2[s]", "(q1[s] + q2[s]) / 2", "return q1, q2", "return np.stack([q1, q2])"),
        right(
            "mine, other = ...(q2, q1)", "mine, other = [[q1, q2][i] for i in rng.permutation(2)]"
        ),
        TERMINAL,
        ENDINGS[1],
        wrong("own_max", "other[s2, mine", "mine[s2, mine"),
        wrong("other_max", "other[s2, mine", "other[s2, other"),
        wrong("swapped", "other[s2, mine", "mine[s2, other"),
        wrong("one_table", "rng.random() < 0.5", "rng.random() < 5"),
        wrong(
            "alternating",
            "mine, other = ...(q2, q1)",
            "mine, other = other, mine",
            "for _ in",
            "mine, other = q1, q2\nfor _ in",
        ),
        wrong("acts_on_q1", "q1[s] + q2[s]", "q1[s]"),
        wrong("acts_on_q2", "q1[s] + q2[s]", "q2[s]"),
        wrong("q1_chooses", "mine[s2].argmax()", "q1[s2].argmax()"),
    ],
    "shaped_q_learning": [
        INLINE,
        right("0.0 if terminated else potential[s2]", "potential[s2] * (1 - terminated)"),
        right("for _ in", "q = q.copy()\nfor _ in", "np.max(q[s2])", "max(q[s2, :])"),
        wrong("max_here", "np.max(q[s2])", "np.max(q[s])"),
        wrong("terminal_potential", "0.0 if terminated else potential", "potential"),
        wrong("flat_potential", "gamma * after", "after"),
        wrong("terminal", "0.0 if terminated else np", "np"),
        wrong(None, "r + bonus", "r"),
        wrong(
            "cut_potential", "terminated else potential", "terminated or truncated else potential"
        ),
        wrong("no_last_bonus", "r + bonus", "r + bonus * (not terminated)"),
    ],
}
