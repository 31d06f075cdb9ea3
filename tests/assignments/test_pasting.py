"""Textbook algorithms, pasted or called, earn under half of an assignment.

The warm-ups carry under 40%. Elsewhere a pasted loop still earns the small parts that it gets
right, such as the ends of episodes, just as an answer with one slip does.
"""

import pytest

from rlcourse.teach.judging import catalogue
from tests.assignments.course import ROOT, cell_of, marks_of, verdict_on

PREDICT = "episodes=episodes, alpha=alpha, gamma=gamma, rng=rng"
CONTROL = PREDICT + ", epsilon=epsilon"
LINEAR = "env, features, w, n_actions=n_actions, "
AVERAGE = LINEAR + "steps=steps, alpha=alpha, beta=beta, epsilon=epsilon, rng=rng"
RETURNS = "return [np.polyval(rewards[t:][::-1], gamma) for t in range(len(rewards))]"
# For each form that the package lacks, the nearest one that it has, under the new name.
RENAMED = {
    "hw1_planning": {
        "modified_policy_iteration": "return optimal_values(P, R, terminal, gamma=min(gamma, 0.9))",
        "finite_horizon": "v = optimal_values(P, R, terminal, gamma=min(gamma, 0.9))\n"
        "return [v] * (horizon + 1)",
        "optimal_actions": "q = R + gamma * P @ (v * ~terminal)\n"
        "return (q >= q.max(axis=1, keepdims=True) - 1e-9) | terminal[:, None]",
    },
    "hw4_approximation": {
        "lstd": "alpha, w = 0.1, np.zeros(n_features)\n"
        f"return semi_gradient_td(env, policy, features, w, {PREDICT})",
        "true_online_td": f"return semi_gradient_td(env, policy, features, w, {PREDICT})",
        "radial_basis": "nearest = np.abs(states[:, None] - centres).sum(axis=2).argmin(axis=1)\n"
        "return np.eye(len(centres))[nearest]",
    },
    "hw7_deep_rl": {
        "double_dqn_targets": "return dqn_targets(**locals())",
        "n_step_replay": "return rewards, np.arange(len(rewards)), gamma * ~terminated",
        "actor_critic": "m = n_actions\n"
        f"return reinforce(env, features, theta, n_actions=m, {PREDICT}), w",
    },
    "hw2_td": {
        "batch_td": "for states, rewards, _ in episodes:\n"
        "    v[states[:-1]] = discounted_returns(rewards, gamma)\n"
        "return v",
        "off_policy_td": f"return td0(env, behaviour, v, {PREDICT})",
        "td_variance": f"return td0(env, policy, v, {PREDICT}), u",
    },
    "hw3_q_learning": {
        "masked_q_learning": f"alpha = 0.1\nreturn q_learning(env, q, {CONTROL})",
        "expected_sarsa": f"return q_learning(env, q, {CONTROL})",
        "double_q_learning": f"return q_learning(env, q1, {CONTROL}), q2",
        "shaped_q_learning": f"return q_learning(env, q, {CONTROL})",
    },
    "hw5_control": {
        "n_step_expected_sarsa": f"return n_step_sarsa({LINEAR}n=n, {CONTROL})",
        "watkins_q_lambda": f"return n_step_sarsa({LINEAR}n=1, {CONTROL})",
        "normalised_sarsa": f"return n_step_sarsa({LINEAR}n=1, {CONTROL})",
    },
    "hw6_differential_sarsa": {
        "n_step_differential_sarsa": f"return differential_sarsa({AVERAGE})",
        "differential_q_learning": f"return differential_sarsa({AVERAGE})",
        "unbiased_differential_td": "rate, (s, _) = 0.0, env.reset()\n"
        "for _ in range(steps):\n"
        "    s2, r, *_ = env.step(rng.choice(3, p=policy[s]))\n"
        "    delta = r - rate + v[s2] - v[s]\n"
        "    rate, v[s], s = rate + beta * delta, v[s] + alpha * delta, s2\n"
        "return v, rate",
    },
    "hw8_exploration": {
        "gaussian_posterior": "return Q, 1 / np.sqrt(N + 1)",
        "thompson_choice": "return np.argmax(mean + std)",
        "gradient_bandit": "env.reset()\n"
        "for _ in range(steps):\n"
        "    a = h.argmax()\n"
        "    h[a] += alpha * (env.step(a)[1] - h[a])\n"
        "return h, 0.0",
        "bonus_q_learning": "for _ in range(episodes):\n"
        "    (s, _), done = env.reset(), False\n"
        "    while not done:\n"
        "        a = rl.epsilon_greedy(q[s], epsilon, rng)\n"
        "        s2, r, ended, cut, _ = env.step(a)\n"
        "        q[s, a] += alpha * (r + gamma * q[s2].max() * (not ended) - q[s, a])\n"
        "        s, done = s2, ended or cut\n"
        "return q, 0 * q",
        "rmax_backup": "return (totals + gamma * counts @ v) / np.maximum(counts.sum(axis=2), 1)",
    },
    "hw9_off_policy": {
        "per_decision_returns": RETURNS,
        "doubly_robust_returns": RETURNS,
        "tree_backup_targets": "return rewards + gamma * next_q.max(axis=1) * ~terminated",
        "clipped_gradient": "rho = (policy / old_policy)[range(len(actions)), actions]\n"
        "terms = np.minimum(rho * advantages, rho.clip(1 - clip, 1 + clip) * advantages)\n"
        "return terms.mean(), 0 * policy",
    },
}


@pytest.mark.parametrize("hw", RENAMED)
def test_pasting_and_renaming_earns_under_half(hw):
    earned = 0
    for name, exercise in catalogue.exercises(ROOT, hw).items():
        source = cell_of(hw, name).solved(None if exercise.textbook else RENAMED[hw][name])
        verdict = verdict_on(hw, name, source)
        assert "raised" not in str(verdict), "the pasted code should at least run"
        earned += verdict.points
    assert earned < marks_of(hw) / 2


@pytest.mark.parametrize(
    ("hw", "name", "body"),
    [
        ("hw2_td", "discounted_returns", "return rl.discounted_returns(rewards, gamma)"),
        ("hw2_td", "td0", f"return rl.td0.function(env, policy, v, {PREDICT})"),
        ("hw2_td", "td0", f"return rl.td0(env, policy, v, {PREDICT})"),
        (
            "hw3_q_learning",
            "epsilon_greedy",
            "from rlcourse.algorithms.acting import epsilon_greedy as mine\n"
            "return mine(q, epsilon, rng)",
        ),
        ("hw1_planning", "optimal_values", "return rl.value_iteration(rl.MDP(P, R), gamma).v"),
        ("hw4_approximation", "msve", "rl.predict(rl.from_matrix(X), w)"),
        ("hw7_deep_rl", "reinforce", "return rl.reinforce(env, features, theta)"),
        ("hw5_control", "tile_indices", "rl.tile_coding(low, high)"),
        ("hw6_differential_sarsa", "long_run", "rl.reward_rate(rl.MDP(P, R), policy)"),
    ],
)
def test_calling_the_package_earns_nothing_and_says_why(hw, name, body):
    verdict = verdict_on(hw, name, cell_of(hw, name).solved(body))
    assert verdict.points == 0
    assert all("calls rlcourse's own code" in part.message for part in verdict.parts)
