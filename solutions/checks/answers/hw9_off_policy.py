"""Right and wrong answers to hw9_off_policy."""

from rlcourse.teach.judging import BODY, right, wrong

BACKWARDS = "reversed(range(len(rewards)))"
RECURSION = [
    wrong("forwards", BACKWARDS, "range(len(rewards))"),
    wrong("reversed", "return G", "return G[::-1]"),
    wrong("no_gamma", "gamma * ", ""),
    wrong("no_future", "later = G[t]", ""),
]
DEEPER = "target(t + 1, depth - 1)"
ENDED = "terminated[t] or truncated[t]"
SLOPES = "plain <= clipped"

ANSWERS = {
    "importance_estimates": [
        right(
            "total / weights.sum() if weights.any()",
            "np.average(returns, weights=weights) if weights.max() > 0",
        ),
        right("rewards @ gamma ** ...[1])", "np.polyval(rewards.T[::-1], gamma)"),
        right("ratios.prod(axis=1)", "np.cumprod(ratios, axis=1)[:, -1]"),
        wrong("sum", "ratios.prod", "ratios.sum"),
        wrong("by_size", "ratios.prod", "ratios.sum", "len(weights)", "rewards.size"),
        wrong("last_ratio", "ratios.prod(axis=1)", "ratios[:, -1]"),
        wrong("from_gamma", "np.arange(rewards.shape[1])", "(1 + np.arange(rewards.shape[1]))"),
        wrong("by_steps", "len(weights)", "rewards.shape[1]"),
        wrong("by_nonzero", "len(weights)", "max(np.count_nonzero(weights), 1)"),
        wrong("tiny", "weights.any()", "weights.sum() > 1e-12"),
        wrong("tiny", "weights.sum() if weights.any() else 0.0", "(weights.sum() + 1e-8)"),
        wrong("nan", " if weights.any() else 0.0", ""),
        wrong("swapped", "total / len(weights), weighted", "weighted, total / len(weights)"),
    ],
    "per_decision_returns": [
        right(BACKWARDS, "range(len(rewards) - 1, -1, -1)", "return G", "return list(G)"),
        right("ratios[t] * (...later)", "ratios[t] * rewards[t] + ratios[t] * gamma * later"),
        right(
            BODY,
            "T = len(rewards)\n"
            "weights = [ratios[t:].cumprod() * gamma ** np.arange(T - t) for t in range(T)]\n"
            "return np.array([w @ rewards[t:] for t, w in enumerate(weights)])",
        ),
        *RECURSION,
        wrong("bare_reward", "ratios[t] * (rewards[t] + ", "(rewards[t] + ratios[t] * "),
        wrong("bare_future", "ratios[t] * (", "(ratios[t] * "),
        wrong("skips_first", BACKWARDS, "range(len(rewards) - 1, 0, -1)"),
        wrong("so_far", "ratios[t]", "ratios[: t + 1].prod()"),
        wrong("whole", "ratios[t] * ", "", "return G", "return G * ratios[::-1].cumprod()[::-1]"),
    ],
    "doubly_robust_returns": [
        right("policy[t] @ q[t]", "np.average(q[t], weights=policy[t])"),
        right("rho = ...behaviour[t, a]", "rho = (policy[t] / np.maximum(behaviour[t], 1e-99))[a]"),
        right("rho * (rewards[t] + gamma", "rho * rewards[t] + rho * (gamma"),
        *RECURSION,
        wrong("v_behaviour", "policy[t] @", "behaviour[t] @"),
        wrong("v_mean", "policy[t] @ q[t]", "q[t].mean()"),
        wrong("q_for_v", "policy[t] @ q[t]", "q[t, a]"),
        wrong("v_for_q", "- q[t, a]", "- policy[t] @ q[t]"),
        wrong("bare_q", " - q[t, a])", ") - q[t, a]"),
        wrong("no_behaviour", " / behaviour[t, a]", ""),
        wrong("next_v", "later = G[t]", "later = policy[t] @ q[t]"),
    ],
    "tree_backup_targets": [
        right("t + 1 < len(rewards)", "t != len(rewards) - 1"),
        right(
            BODY,
            "expected = (next_policy * next_q).sum(axis=1)\n"
            "G = first = rewards + gamma * expected * ~terminated\n"
            "taken = np.arange(len(G)), next_actions\n"
            "share = gamma * next_policy[taken] * ~(terminated | truncated)\n"
            "share[-1] = 0\n"
            "for _ in range(n - 1):\n"
            "    G = first + share * (np.roll(G, -1) - next_q[taken])\n"
            "return G",
        ),
        right("gamma * next_policy[t] @ values", "gamma * sum(next_policy[t] * values)"),
        wrong("terminal", "if terminated[t]", "if False", "depth > 1", "depth > 1 > terminated[t]"),
        wrong("cut_is_end", "if terminated[t]", f"if {ENDED}"),
        wrong("runs_past_cut", " and not truncated[t]", ""),
        wrong("counted_twice", "] = target", "] += target"),
        wrong("never_shallower", DEEPER, "target(t + 1, depth)"),
        wrong("n_plus_1", "depth > 1", "depth > 0"),
        wrong("gamma_twice", DEEPER, f"gamma * {DEEPER}"),
        wrong("no_gamma", "gamma * ", ""),
        wrong("no_leaves", "values[next", "values *= 0\nvalues[next"),
    ],
    "buffer_advantages": [
        right("0.0 if terminated[t] else next_values[t]", "next_values[t] * ~terminated[t]"),
        right("return advantages", "return advantages.tolist()"),
        right(
            "else next_values[t]",
            "else next_values[t] if truncated[t] or t + 1 == len(values) else values[t + 1]",
        ),
        right(
            BODY,
            "A = rewards + gamma * np.where(terminated, 0, next_values) - values\n"
            "for t in np.flatnonzero(~(terminated | truncated)[:-1])[::-1]:\n"
            "    A[t] += gamma * lam * A[t + 1]\n"
            "return A",
        ),
        wrong("terminal", "0.0 if terminated[t] else ", ""),
        wrong("cut_is_end", "0.0 if terminated[t]", f"0.0 if {ENDED}"),
        wrong("runs_past_cut", ENDED, "terminated[t]"),
        wrong("runs_on", ENDED, "truncated[t]"),
        wrong("lam_alone", "gamma * lam", "lam"),
        wrong("gamma_alone", "gamma * lam", "gamma"),
        wrong("no_gamma", "gamma * v_next", "v_next"),
        wrong("two_terms", "later = advantages[t]", "later = delta"),
        wrong("next_row", "next_values[t]", "np.append(values, next_values[-1])[t + 1]"),
        wrong("returns", "return advantages", "return advantages + values"),
    ],
    "clipped_gradient": [
        right(SLOPES, "rho < 1 + clip if advantages[t] > 0 else rho > 1 - clip"),
        right("(np.arange(policy.shape[1]) == a)", "np.eye(policy.shape[1])[a]"),
        right(
            BODY,
            "def terms(h):\n"
            "    pi = np.exp(h) / np.exp(h).sum(axis=1, keepdims=True)\n"
            "    rho = (pi / old_policy)[np.arange(len(h)), actions]\n"
            "    return np.minimum(rho * advantages, rho.clip(1 - clip, 1 + clip) * advantages)\n"
            "h, nudges = np.log(policy), 1e-6 * np.eye(policy.shape[1])\n"
            "slopes = [(terms(h + d) - terms(h - d)) / 2e-6 for d in nudges]\n"
            "return terms(h).mean(), np.transpose(slopes) / len(h)",
        ),
        wrong("flat_outside", SLOPES, "plain == clipped"),
        wrong("flat_inside", SLOPES, "plain < clipped"),
        wrong("never_flat", SLOPES, "True"),
        wrong("sides_as_if_positive", SLOPES, "rho < 1 + clip"),
        wrong("max", "min(plain", "max(plain", SLOPES, "plain >= clipped"),
        wrong("no_ratio", "plain * score", "advantages[t] * score"),
        wrong("old_score", "- policy[t]", "- old_policy[t]"),
        wrong("only_chosen", "gradient[t] = plain * score", "gradient[t, a] = plain * score[a]"),
        wrong("summed_gradient", "gradient / len(actions)", "gradient"),
        wrong("summed", "objective / len(actions)", "objective"),
    ],
}
