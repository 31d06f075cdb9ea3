"""Right and wrong answers to hw1_planning."""

from rlcourse.teach.judging import BODY, right, wrong

BY_LOOPS = right(
    "R + gamma * (P @ v)",
    "np.array([[p @ (r + gamma * v) for p, r in zip(*rows)] for rows in zip(P, R)])",
)
OTHER_STOP = right(
    "np.abs(new - v).max() < 1e-8", "sum(abs(new - v)) <= 1e-6", "return new", "return v"
)
ITERATING = [
    BY_LOOPS,
    OTHER_STOP,
    wrong("gamma_reward", "R + gamma * (P @ v)", "gamma * (R + P @ v)"),
    wrong("terminal", "(terminal, 0.0", "(False, 0.0"),
    wrong("own_value", "(P @ v)", "v[:, None]"),
    wrong("last_successor", "(P @ v)", "P[:, :, -1] * v[-1]"),
    wrong("one_sweep", "< 1e-8", "> 1e-8"),
    wrong("early", "< 1e-8", "< 1e-4"),
    wrong("terminal_late", "(terminal, 0.0", "(False, 0.0", "return new", "return new * ~terminal"),
]

ANSWERS = {
    "policy_values": [
        *ITERATING,
        right(
            BODY,
            "chain = np.einsum('sa,sat->st', policy, P) * ~terminal[:, None]\n"
            "pays = (policy * R).sum(1) * ~terminal\n"
            "return np.linalg.inv(np.eye(len(R)) - gamma * chain) @ pays",
        ),
        wrong("max", "(policy * q).sum", "q.max"),
        wrong("mean", "(policy * q).sum", "q.mean"),
        wrong(None, "np.abs(new - v).max()", "(new - v).max()", "< 1e-8", "< 0.01"),
        wrong("mean_reward", "q = R", "q = R.mean(axis=1)[:, None]"),
        wrong("transposed", "(P @ v)", "(v @ np.einsum('sa,sat->st', policy, P))[:, None]"),
    ],
    "optimal_values": [
        *ITERATING,
        right(
            BODY,
            """
            v = [0.0] * len(R)
            for _ in range(400):
                for s in np.flatnonzero(~terminal)[::-1]:
                    v[s] = max(R[s] + gamma * P[s] @ v)
            return v
            """,
        ),
        wrong("max_from_0", "q.max(axis=1)", "q.max(axis=1).clip(0)"),
        wrong("mean", "q.max(axis=1)", "q.mean(axis=1)"),
        wrong(
            "aliased",
            "q = R...axis=1))",
            "new = v\nfor s in np.flatnonzero(~terminal):\n    v[s] = max(R[s] + gamma * P[s] @ v)",
        ),
    ],
    "modified_policy_iteration": [
        BY_LOOPS,
        right("pays + gamma * (moves @ v)", "(R + gamma * P @ v)[states, policy]"),
        right("v = np.where(terminal, 0.0, v)", "v[terminal] = 0", "return v", "return list(v)"),
        wrong("no_gamma", "gamma * (P", "(P", "gamma * (moves", "(moves"),
        wrong(
            "terminal", "v = np.where(terminal, 0.0, v)", "pass", "(terminal, 0.0", "(False, 0.0"
        ),
        wrong("max", "pays + gamma * (moves @ v)", "(R + gamma * P @ v).max(axis=1)"),
        wrong("old_policy", "states = np", "first = v\nstates = np", "P @ v", "P @ first"),
        wrong("cold", "for _sweep", "v = 0 * v\nfor _sweep"),
        wrong("extra_sweep", "range(sweeps)", "range(sweeps + 1)"),
        wrong(
            "in_place",
            "v = np.where(terminal, 0.0, pays...v))",
            "for s in states[~terminal]:\n    v[s] = pays[s] + gamma * moves[s] @ v",
        ),
        wrong("terminal_given", "v = np.where(terminal, 0.0, v)", "pass"),
        wrong("no_start", "np.where(terminal, 0.0, v)", "np.zeros(len(R))"),
    ],
    "finite_horizon": [
        right("P @ values[k - 1]", "(P * values[k - 1]).sum(axis=2)"),
        right("len(R)))", "len(R)), dtype=np.float32)"),
        right(
            "np.where(terminal, 0.0, final)",
            "final * ~terminal",
            "return values",
            "return list(values)",
        ),
        wrong("no_gamma", "gamma * (P", "(P"),
        wrong("no_final", "0.0, final)", "0.0, 0.0)"),
        wrong("by_time", "return values", "return values[::-1]"),
        wrong("max_from_0", "q.max(axis=1)", "q.max(axis=1).clip(0)"),
        wrong("shape", "return values", "return values[1:]"),
        wrong("terminal_given", "np.where(terminal, 0.0, final)", "final"),
        wrong("short", "range(1, horizon + 1)", "range(1, horizon)"),
        wrong("terminal_final", "return values", "values[0] = final\nreturn values"),
    ],
    "optimal_actions": [
        right("q >= ...tolerance", "np.isclose(q.T, q.max(axis=1), rtol=0, atol=tolerance).T"),
        right("return flags", "return flags.astype(int)"),
        right("q >= ...tolerance", "np.array([max(row) - row <= tolerance for row in q])"),
        wrong("no_gamma", "gamma * (P", "(P"),
        wrong("myopic", "gamma * (P", "0 * (P"),
        wrong("max_all", "axis=1, keepdims=True", ""),
        wrong("exact", "- tolerance", "- 1e-9"),
        wrong("first_only", "q >= ...tolerance", "np.arange(3) == q.argmax(axis=1)[:, None]"),
        wrong("terminal", "flags[terminal] = False", "pass", "(terminal, 0.0", "(False, 0.0"),
        wrong("strict", "q >=", "q >"),
        wrong("terminal_given", "(terminal, 0.0", "(False, 0.0"),
        wrong("relative", "q >= ...tolerance", "np.isclose(q.T, q.max(axis=1), atol=tolerance).T"),
    ],
}
