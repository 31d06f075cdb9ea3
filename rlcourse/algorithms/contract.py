"""What happens around each algorithm: check the input, compile, and report divergence."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from rlcourse import validate
from rlcourse.compiler import compile_for, for_class, remember_source
from rlcourse.env import Env, drive
from rlcourse.errors import Diverged
from rlcourse.features import check_fit, nudge, q_hats, v_hat

P = ParamSpec("P")
T = TypeVar("T")

HUGE = 1e12  # a value past this has diverged
FEW = 8  # up to so many actions, each number of them gets compiled code of its own
KERNELS: list[Callable[..., Any]] = [v_hat, q_hats, nudge]
BLEW_UP = "the values grew without bound. Try a smaller step size"

# A parameter's name means the same in every algorithm, so its name picks its check.
NUMBERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["alpha", "beta", "gamma", "epsilon", "lam"], validate.fraction),
    **dict.fromkeys(["episodes", "steps", "updates"], functools.partial(validate.whole, least=0)),
    "n": functools.partial(validate.whole, most=10**7),
    "average_reward": validate.number,
}


class Algorithm(Generic[P, T]):
    """A learning loop. It runs compiled on an `Env`, and as it stands on any other environment."""

    def __init__(
        self, function: Callable[P, T], check: Callable[[dict[str, Any]], None] | None = None
    ) -> None:
        functools.update_wrapper(self, function)
        remember_source(function)
        self.function: Callable[..., T] = function
        self.check = check
        self.signature = inspect.signature(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        arguments = self._checked(args, kwargs)
        env = arguments.get("env")
        if env is not None and not isinstance(env, Env):
            return self._interpreted(arguments)
        classes = map(type, [env and env.sampler.dynamics, arguments.get("features")])
        compiled = compile_for(self.function, *classes, columns=_few_columns(arguments))
        return _finite(drive(compiled, arguments))

    def uncompiled(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """The same run in plain Python, where a debugger can follow it."""
        return self._interpreted(self._checked(args, kwargs))

    def _interpreted(self, arguments: dict[str, Any]) -> T:
        function = self.function
        if "features" in arguments:  # look their kernels up once, and not at every step
            cls: type = type(arguments["features"])
            kernels = {k.__name__: for_class(inspect.unwrap(k), cls) for k in KERNELS}
            function = FunctionType(function.__code__, function.__globals__ | kernels)
        with np.errstate(over="ignore", invalid="ignore"):  # reported as Diverged instead
            return _finite(function(**arguments))

    def _checked(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = bound.arguments
        for name in arguments.keys() & NUMBERS:
            arguments[name] = NUMBERS[name](name, arguments[name])
        if "rng" in arguments and not isinstance(arguments["rng"], np.random.Generator):
            raise TypeError("rng must be a generator, such as np.random.default_rng(0)")
        if "env" in arguments:
            _check_against_env(arguments)
        if self.check:
            self.check(arguments)
        return arguments


def algorithm(function: Callable[P, T]) -> Algorithm[P, T]:
    """Mark a learning loop."""
    return Algorithm(function)


def algorithm_with(
    check: Callable[[dict[str, Any]], None],
) -> Callable[[Callable[P, T]], Algorithm[P, T]]:
    """Mark a learning loop that has more to check. `check` may replace entries of its argument."""
    return lambda function: Algorithm(function, check)


def _check_against_env(arguments: dict[str, Any]) -> None:
    env = arguments["env"]
    if not isinstance(env, gymnasium.Env):
        raise TypeError(f"env must be an environment, such as Env(maze(), rng), not {env!r}")
    if not isinstance(env.action_space, Discrete) or env.action_space.start:
        raise ValueError(f"the actions must be numbered from 0, not {env.action_space}")
    space, n_actions = env.observation_space, int(env.action_space.n)
    if "features" in arguments:
        check_fit(arguments["features"], space)
        if "w" in arguments:
            size = arguments["features"].size
            shape, meaning = (
                ((size,), "one for each feature")
                if "policy" in arguments
                else ((size, n_actions), "features by actions")
            )
            arguments["w"] = validate.table("w", arguments["w"], shape, meaning)
    if not arguments.keys() & {"v", "q", "policy"}:
        return
    if not isinstance(space, Discrete) or space.start:
        raise ValueError(f"a table needs states numbered from 0, not {space}")
    n_states = int(space.n)
    legal = env.task.legal if isinstance(env, Env) else np.ones((n_states, n_actions), bool)
    if "policy" in arguments:
        arguments["policy"] = validate.policy(arguments["policy"], legal)
    if "v" in arguments:
        arguments["v"] = validate.table("v", arguments["v"], (n_states,), "one for each state")
    if "q" in arguments:
        arguments["q"] = validate.table("q", arguments["q"], legal.shape, "states by actions")
        arguments["q"][~legal & legal.any(axis=1, keepdims=True)] = -np.inf  # never chosen


def _few_columns(arguments: dict[str, Any]) -> int:
    """The number of columns, one for each action, if the matrices share it and it is small."""
    counts = {x.shape[1] for x in arguments.values() if isinstance(x, np.ndarray) and x.ndim == 2}
    return counts.pop() if len(counts) == 1 and max(counts) <= FEW else 0


def _finite(result: Any) -> Any:
    for part in result if isinstance(result, tuple) else [result]:
        if isinstance(part, np.ndarray | float) and not np.all(
            (np.abs(part) < HUGE) | (part == -np.inf)
        ):
            raise Diverged(BLEW_UP)
    return result


remember_source(algorithm)  # compiled code holds the constants above
