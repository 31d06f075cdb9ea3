"""Right and wrong answers to hw4_approximation."""

from rlcourse.teach.judging import BODY, right, wrong

from .hw2_td import ACTING, BY_CUMSUM, ENDINGS, GLOBAL_RNG, SHIFTED, STUCK
from .hw5_control import COPY, TERMINAL

ANSWERS = {
    "msve": [
        right("d @ errors**2", "np.average(np.square(errors), weights=d)"),
        right(BODY, "return sum(p * (x.dot(w) - value) ** 2 for x, value, p in zip(X, v, d))"),
        right("d @ errors**2", "errors[None] @ np.diag(d) @ errors"),
        wrong("absolute", "errors**2", "abs(errors)"),
        wrong("unweighted", "d @ errors**2", "np.mean(errors**2)"),
        wrong("d_squared", "d @ errors**2", "np.sum((d * errors) ** 2)"),
        wrong("root", "d @ errors**2", "np.sqrt(d @ errors**2)"),
        wrong("mean_too", "d @ errors**2", "np.mean(d * errors**2)"),
    ],
    "gradient_mc": [
        BY_CUMSUM,
        GLOBAL_RNG,
        COPY,
        ACTING[0],
        wrong("no_gamma", "gamma * returns", "returns"),
        wrong("backwards", "range(len(states)):", "reversed(range(len(states))):"),
        wrong(
            "stale",
            "s, _info = env.reset()",
            "(s, _), old = env.reset(), w.copy()",
            "w @ x",
            "old @ x",
        ),
        wrong("no_gradient", "@ x) * x", "@ x)"),
        SHIFTED,
    ],
    "semi_gradient_td": [
        BY_CUMSUM,
        GLOBAL_RNG,
        COPY,
        TERMINAL,
        *ENDINGS[1:3],
        wrong("no_gamma", "gamma * v_next", "v_next"),
        wrong("next_gradient", "@ x) * x", "@ x) * features(s2)"),
        wrong("full_gradient", "@ x) * x", "@ x) * (x - gamma * features(s2) * (not terminated))"),
        STUCK,
    ],
    "lstd": [
        BY_CUMSUM,
        right("np.linalg.solve(A, b)", "np.linalg.pinv(A) @ b"),
        right(  # the inverse, kept up to date by the Sherman-Morrison formula
            "ridge * np.eye(n_features)",
            "np.eye(n_features) / ridge",
            "A += np.outer(x, x - future * features(s2))",
            "row = (x - future * features(s2)) @ A\nA -= np.outer(A @ x, row) / (1 + row @ x)",
            "np.linalg.solve(A, b)",
            "A @ b",
        ),
        TERMINAL,
        ENDINGS[1],
        wrong("no_gamma", "else gamma", "else 1"),
        wrong("transposed", "solve(A, b)", "solve(A.T, b)"),
        wrong("no_ridge", "ridge * np", "0 * np"),
        wrong("ridge_all", "np.eye(n_features)", "np.ones((n_features, n_features))"),
        wrong("last_episode", "done = False", "done, A, b = False, ridge * np.eye(len(b)), 0 * b"),
    ],
    "true_online_td": [
        BY_CUMSUM,
        COPY,
        right(
            "w += alpha...(z - x)",
            "w += alpha * (r + gamma * v_next - v_old) * z - alpha * (v - v_old) * x",
        ),
        TERMINAL,
        ENDINGS[1],
        wrong("accumulating", "(1 - alpha * decay * (z @ x)) * x", "x"),
        wrong("no_correction", "(v - v_old)", "0"),
        wrong("ordinary", "(1 - alpha * decay * (z @ x)) * x", "x", "(v - v_old)", "0"),
        wrong("old_is_v", "v_old = v_next", "v_old = v"),
        wrong("decay_by_lambda", "gamma * lam", "lam"),
        wrong("kept", "z, v_old = ...0.0", "pass", "for _ in", "z, v_old = 0 * w, 0\nfor _ in"),
        wrong("decayed_first", "z = decay * z +", "z *= decay\nz +="),
    ],
    "radial_basis": [
        right(
            "bumps = ...return...True)",
            "return np.exp(logs.T - np.logaddexp.reduce(logs, 1)).T",
        ),
        right(
            "(((states...axis=2)",
            "np.array([[np.linalg.norm((s - c) / widths) for c in centres] for s in states]) ** 2",
        ),
        right("logs - logs.max(axis=1, keepdims=True)", "(squares.min(1)[:, None] - squares) / 2"),
        wrong("no_half", "-0.5 * ", "-"),
        wrong("unsquared", "* squares", "* np.sqrt(squares)"),
        wrong("unsquared_width", "/ widths) ** 2)", "** 2 / widths))"),
        wrong("raw", "bumps / bumps.sum(axis=1, keepdims=True)", "np.exp(logs)"),
        wrong("nan", " - logs.max(axis=1, keepdims=True)", ""),
        wrong(
            "padded",
            " - logs.max(axis=1, keepdims=True)",
            "",
            "/ bumps...True)",
            "/ (bumps.sum(axis=1, keepdims=True) + 1e-10)",
        ),
    ],
}
