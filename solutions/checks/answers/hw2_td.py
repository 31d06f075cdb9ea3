"""Right and wrong answers to hw2_td."""

from rlcourse.teach.judging import BODY, right, wrong

DRAW = "rng.choice(len(policy[s]), p=policy[s])"
BY_CUMSUM = right(DRAW, "np.searchsorted(np.cumsum(policy[s])[:-1], rng.random())")
GLOBAL_RNG = right(DRAW, "np.random.choice(env.action_space.n, p=policy[s])")
ACTING = [
    wrong("likeliest", DRAW, "np.argmax(policy[s])"),
    wrong("uniform", DRAW, "env.action_space.sample()"),
]
ENDINGS = [
    wrong("terminal", "0.0 if terminated else v[s2]", "v[s2]"),
    wrong("cut_is_end", "0.0 if terminated else", "0.0 if terminated or truncated else"),
    wrong("both", "0.0 if terminated else", "0.0 if terminated and not truncated else"),
    wrong("past_truncation", "done = terminated or truncated", "done = terminated"),
]
STUCK = wrong("stuck", "s = s2", "pass")
SHIFTED = wrong("shifted", "states.append(s)", "pass", ".append(r)", ".append(r)\nstates.append(s)")
CUT_V = ("0.0 if terminated else v[s2]", "0.0 if done else v[s2]")
CUT = (*CUT_V, "0.0 if terminated else u[s2]", "0.0 if done else u[s2]")
LATE = ("v[s] += alpha * delta", "v[s] += alpha * delta\ndelta = r + gamma * v_next - v[s]")

ANSWERS = {
    "discounted_returns": [
        right(
            BODY,
            "T = len(rewards)\n"
            "return [sum(gamma**k * r for k, r in enumerate(rewards[t:])) for t in range(T)]",
        ),
        right(
            BODY,
            "k = np.arange(len(rewards))\n"
            "return np.triu(gamma ** np.abs(k - k[:, None])) @ np.array(rewards)",
        ),
        right("np.zeros(len(rewards))", "np.empty(len(rewards), dtype=np.float32)"),
        wrong("no_gamma", "gamma * g", "g"),
        wrong("gamma_reward", "rewards[t] + gamma * g", "gamma * (rewards[t] + g)"),
        wrong("tail_twice", "g = rewards[t]", "g += rewards[t]"),
        wrong("not_reversed", "return returns", "return returns[::-1]"),
        wrong("forwards", "range(len(rewards) - 1, -1, -1)", "range(len(rewards))"),
        wrong("integers", "np.zeros(len(rewards))", "np.zeros_like(rewards)"),
        wrong("shape", "return returns", "return g"),
        wrong("from_start", "returns[t] = g", "returns[t] = gamma**t * g"),
        wrong(
            "stops_short", "np.zeros(len(rewards))", "np.array(rewards, float)", "-1, -1)", "0, -1)"
        ),
    ],
    "first_visit_mc": [
        BY_CUMSUM,
        GLOBAL_RNG,
        right(
            "visits = np.zeros(len(v))",
            "found = {}",
            "returns = discounted_returns...visits[s]\n    return v",
            "g, first = 0, {}\n"
            "for s, r in zip(states[::-1], rewards[::-1]):\n"
            "    g = first[s] = r + gamma * g\n"
            "for s, g in first.items():\n"
            "    found.setdefault(s, []).append(g)\n"
            "result = [np.mean(found.get(s, v[s])) for s in range(len(v))]",
            "for s in range(len(v))]\n",
            "for s in range(len(v))]\nif _ == episodes - 1:\n    return result\n",
        ),
        *ACTING,
        wrong("every_visit", "if not seen[s]:", "if True:"),
        wrong("last_visit", "if not seen[s]:", "if s not in states[t + 1 :]:"),
        wrong("start_only", "if not seen[s]:", "if t == 0:"),
        wrong("no_gamma", "(rewards, gamma)", "(rewards, 1.0)"),
        wrong("gamma_reward", "returns = discounted", "returns = gamma * discounted"),
        wrong("not_reversed", "(rewards, gamma)", "(rewards, gamma)[::-1]"),
        wrong(
            "carried",
            "visits = np.zeros(len(v))",
            "visits, returns = np.zeros(len(v)), [0]",
            "(rewards, gamma)",
            "(rewards + [returns[0]], gamma)",
        ),
        wrong("sum", "return v", "return np.where(visits > 0, v * visits, v)"),
        wrong("unvisited", "return v", "return v * (visits > 0)"),
        wrong("nan", "return v", "return v * visits / visits"),
        wrong("count_from_2", "/ visits[s]", "/ (visits[s] + 1)"),
        SHIFTED,
        wrong(
            "uncleared",
            "states, rewards = [], []",
            "pass",
            "for _ in",
            "states, rewards = [], []\nfor _ in",
        ),
    ],
    "td0": [
        BY_CUMSUM,
        GLOBAL_RNG,
        right("v[s] += alpha * (...)", "v[s] = (1 - alpha) * v[s] + alpha * (r + gamma * v_next)"),
        right("for _ in", "v = v.astype(np.float32)\nfor _ in"),
        right("v_next = ...v[s2]", "v[s2] *= not terminated\nv_next = v[s2]"),
        right("return v", "env.reset(seed=3)\nreturn tuple(v)"),
        *ACTING,
        *ENDINGS,
        wrong("no_gamma", "gamma * v_next", "v_next"),
        wrong("gamma_reward", "r + gamma * v_next", "gamma * (r + v_next)"),
        wrong("gamma_both", "gamma * v_next - v[s]", "gamma * (v_next - v[s])"),
        wrong("no_old", " - v[s])", ")"),
        wrong("sign", "v[s] +=", "v[s] -="),
        wrong("fixed_alpha", "alpha * (", "0.1 * ("),
        STUCK,
        wrong("skips_last", "v_next =", "if terminated or truncated:\n    break\nv_next ="),
        wrong("too_short", "range(episodes)", "range(1, episodes)"),
        wrong("too_long", "range(episodes)", "range(episodes + 1)"),
        wrong("none", "return v", "return"),
        wrong(
            "unchanged", "for _ in", "start, v = v, v.copy()\nfor _ in", "return v", "return start"
        ),
        wrong("reset_pair", "s, _ = env.reset()", "s = env.reset()"),
        wrong("integers", "for _ in", "v = v.astype(int)\nfor _ in"),
        wrong("assigned", "v[s] +=", "v[s] ="),
    ],
    "batch_td": [
        right("< 1e-9", "< 1e-6"),
        right(
            BODY,
            """
            n = len(v)
            A, b = np.zeros((n, n)), np.zeros(n)
            for states, rewards, terminated in episodes:
                for t, (s, r, s2) in enumerate(zip(states, rewards, states[1:]), 1):
                    A[s, s] += 1
                    A[s, s2] -= gamma * (not terminated or t < len(rewards))
                    b[s] += r
            for s in np.flatnonzero(~A.any(axis=1)):
                A[s, s], b[s] = 1, v[s]
            return np.linalg.solve(A, b)
            """,
        ),
        right("v += change", "v = v + 0.5 * change"),
        wrong("no_gamma", "gamma * v_next", "v_next"),
        wrong("terminal", "0.0 if terminated and t == len(rewards) - 1 else ", ""),
        wrong("cut_is_end", "terminated and t ==", "t =="),
        wrong("skips_last", "range(len(rewards))", "range(len(rewards) - 1)"),
        wrong(
            "monte_carlo",
            "rewards[t] + gamma * v_next",
            "sum(gamma**k * r for k, r in enumerate(rewards[t:]))",
        ),
        wrong("unvisited", "while True:", "v = np.zeros(len(v))\nwhile True:"),
        wrong(None, "< 1e-9", "< 1e9"),
        wrong("all_end", "terminated and t == len(rewards) - 1", "terminated"),
    ],
    "off_policy_td": [
        right("rng.choice(...p=behaviour[s])", "rng.multinomial(1, behaviour[s]).argmax()"),
        right("rho = ...behaviour[s, a]", "rho = (target / behaviour)[s][a]"),
        right("for _ in", "v = list(v)\nfor _ in"),
        *ENDINGS,
        wrong("no_ratio", "alpha * rho", "alpha"),
        wrong("inverted", "alpha * rho", "alpha / rho"),
        wrong("no_division", " / behaviour[s, a]", ""),
        wrong("product", "done = False", "done, rho = False, 1", "rho = target", "rho *= target"),
        wrong("target_only", "rho * (r + gamma * v_next", "(rho * (r + gamma * v_next)"),
        wrong("target", "p=behaviour[s]", "p=target[s]"),
        wrong("no_gamma", "gamma * v_next", "v_next"),
        wrong(None, "alpha * rho", "alpha * min(rho, 1)"),
        STUCK,
        wrong("next_ratio", "target[s, a] / behaviour[s, a]", "target[s2, a] / behaviour[s2, a]"),
    ],
    "td_variance": [
        BY_CUMSUM,
        right("gamma**2", "gamma * gamma", "delta**2", "np.square(delta)"),
        right("v[s] += alpha * delta", "pass", "s = s2", "v[s] += alpha * delta\ns = s2"),
        wrong("cut_is_end", *CUT),
        wrong("late_delta", *LATE),
        wrong("gamma_once", "gamma**2", "gamma"),
        wrong("late_delta", *LATE, "gamma**2", "gamma"),
        wrong("terminal", "0.0 if terminated else v", "v", "0.0 if terminated else u", "u"),
        wrong("cut_v", *CUT_V),
        wrong("cut_u", *CUT[2:]),
        wrong("shape", "return v, u", "return u"),
    ],
}
