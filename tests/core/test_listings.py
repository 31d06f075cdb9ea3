"""Every listing that a lecture shows can be pasted, changed and run, dense or compiled."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest

import rlcourse as rl
from rlcourse.engine import entry
from rlcourse.listings import listing
from tests.core.cells import run_cell
from tests.core.listing_cases import CASES, outcome_of

LECTURES = "".join(p.read_text("utf-8") for p in Path(__file__).parents[2].glob("lectures/*.ipynb"))
SHOWN = {
    name
    for call in re.findall(r"rl\.show\((.*?)\)", LECTURES)
    for name in re.findall(r"rl\.(\w+)", call)
    if name != "delivery_robot"  # a task, which has a test of its own
}
MAZE, QUEUE, NET, V_NET = rl.maze(slip=0.2), rl.access_control(), rl.mlp(4, 3, 2), rl.mlp(4, 2)
TILES = rl.tile_coding([0, 0], [1, 1], tiles=4)
NUMBERS = {
    **{"episodes": 4, "steps": 80, "updates": 80, "n": 3, "planning": 2, "replacing": True},
    **{"alpha": 0.02, "beta": 0.05, "gamma": 0.9, "lam": 0.7, "epsilon": 0.3},
    **{"memory": 20, "batch": 3, "sync": 7, "filled": 5, "average_reward": 0.0},
}


def arguments_for(function):
    """Arguments for any algorithm, told by their names."""
    wanted = function.__code__.co_varnames[: function.__code__.co_argcount + 9]
    rng, start = rl.generator(), np.random.default_rng(1).normal
    task = QUEUE if "steps" in wanted else MAZE
    given = {"features": rl.aggregation(np.arange(task.n_states) // 2), "w": start(size=22)}
    given |= {"policy": rl.uniform_policy(task), "v": start(size=28), "q": start(size=(28, 4))}
    given["w"] = given["w"][: given["features"].size]
    if "net" in wanted:
        task, D = rl.CartPole(), rl.empty_memory(5, 4)
        D.x[:], D.x_next[:], D.r[:] = start(size=(5, 4)), start(size=(5, 4)), start(size=5)
        given |= {"net": NET, "w": NET.initial(rng), "v_net": V_NET, "v_w": V_NET.initial(rng)}
        given |= {
            "scale": np.ones(4),
            "D": D,
            "w_target": NET.initial(rng),
            "g": np.zeros(NET.size),
        }
    elif "epsilon" in wanted and "features" in wanted:
        task, features = (
            (task, given["features"]) if task is QUEUE else (rl.PuddleWorld(0.5), TILES)
        )
        given |= {"features": features, "w": start(size=(features.size, task.spaces()[1].n))}
    given |= {"states": np.arange(28), "targets": start(size=28), "rng": rng}
    given["env"] = rl.Env(task, rng, time_limit=None if task in (MAZE, QUEUE) else 150)
    if "stored" in wanted:
        given["stored"] = rl.record(given["env"], given["policy"], episodes=1, rng=rng)
    code = function.__code__
    return {n: (NUMBERS | given)[n] for n in wanted[: code.co_argcount + code.co_kwonlyargcount]}


def learned(function, pasted):
    given = arguments_for(pasted)
    name = next(name for name in "gwqv" if name in given)
    before = copy.copy(given[name])
    function(**given)
    assert not np.array_equal(given[name], before)
    return given[name]


@pytest.fixture
def built(monkeypatch):
    """The dispatchers that get compiled."""
    found, build = [], entry.build
    monkeypatch.setattr(entry, "build", lambda *args: found.append(build(*args)) or found[-1])
    return found


def calls_in(dispatcher):
    (code,) = dispatcher.inspect_llvm().values()
    body = code[code.index("\ndefine ") :].split("\n}\n")[0]
    return set(re.findall(r'call [^@\n]*@"?(NRT_\w+|_ZN\w+)', body))


def test_the_lectures_show_the_algorithms():
    assert {"q_learning", "td_lambda", "n_step_sarsa", "dqn"} <= SHOWN


@pytest.mark.parametrize("name", sorted(SHOWN - CASES))
def test_a_pasted_listing_gives_the_same_result_dense_and_compiled(name, built, capsys):
    pasted = run_cell(listing(getattr(rl, name)))[name]
    dense = learned(pasted, pasted)
    built.clear()
    assert learned(rl.compiled(pasted), pasted) == pytest.approx(dense, rel=1e-9, abs=1e-9)
    assert not capsys.readouterr().out
    assert "Dense" not in str(built[-1].signatures), "it should keep its sparse vectors"
    assert ("Ledger" in str(built[-1].signatures)) == ("z" in pasted.__code__.co_varnames)


@pytest.mark.parametrize("name", sorted(CASES))
def test_a_pasted_listing_returns_what_the_package_does(name, capsys):
    pasted = run_cell(listing(getattr(rl, name)))[name]
    expected = outcome_of(getattr(rl, name), name)
    assert expected.any()
    assert outcome_of(pasted, name) == pytest.approx(expected)
    assert outcome_of(rl.compiled(pasted), name) == pytest.approx(expected)
    assert not capsys.readouterr().out


def test_the_listing_of_a_task_can_be_pasted():
    pasted = run_cell(listing(rl.delivery_robot))["delivery_robot"]
    assert np.array_equal(pasted().R, rl.delivery_robot().R)


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("semi_gradient_sarsa", "q_next[a_next]", "(np.max(q_next) + q_next.mean()) / 2"),
        ("semi_gradient_td", "* x\n", "* (x - gamma * x_next)\n"),
        ("td_lambda", "z += x", "z += (1 - alpha * (z @ x)) * x"),
        ("sarsa_lambda", "z *= gamma * lam", "z *= gamma * lam * (q_next[a_next] == max(q_next))"),
    ],
)
def test_a_changed_listing_still_compiles(name, old, new, capsys):
    source = listing(getattr(rl, name))
    assert old in source
    pasted = run_cell(source.replace(old, new))[name]
    assert learned(rl.compiled(pasted), pasted) == pytest.approx(learned(pasted, pasted))
    assert not capsys.readouterr().out


def test_a_listing_compiles_when_its_source_is_gone(capsys):
    exec(listing(rl.td_lambda), namespace := {"np": np, "rl": rl})
    pasted = namespace["td_lambda"]
    assert learned(rl.compiled(pasted), pasted) == pytest.approx(learned(rl.td_lambda, pasted))
    assert not capsys.readouterr().out


@pytest.mark.parametrize("name", ["q_learning", "semi_gradient_sarsa", "sarsa_lambda"])
def test_a_step_counts_no_references_and_calls_nothing(name, built, monkeypatch):
    """One count left in a loop makes it several times slower, and a small edit can leave one."""
    monkeypatch.setattr("rlcourse.engine.calls._entries", {})
    monkeypatch.setattr(entry, "cached", lambda _, make: entry.entry_point(make("entry")))
    algorithm = getattr(rl, name)
    learned(algorithm, algorithm.function)
    assert calls_in(built[-1]) == set()
