"""What happens around each algorithm: check the input, compile, and report divergence."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, Generic, ParamSpec, TypeVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from rlcourse import validate
from rlcourse.engine import maps
from rlcourse.engine.marks import may_run_long
from rlcourse.engine.primitives import illegal_in, seed_from
from rlcourse.engine.sources import has_sampler
from rlcourse.errors import BLEW_UP, HUGE, Diverged

P = ParamSpec("P")
T = TypeVar("T")

LEARNED = ("v", "q", "w", "v_w")  # the parameters that are updated in place

# A parameter's name means the same in every algorithm, so its name picks its check.
NUMBERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["alpha", "beta", "gamma", "epsilon", "lam"], validate.fraction),
    **dict.fromkeys(["episodes", "steps", "updates"], functools.partial(validate.whole, least=0)),
    "n": functools.partial(validate.whole, most=10**7),
    "c": validate.size,
    "average_reward": validate.number,
    "replacing": lambda name, value: bool(value),
}


class Algorithm(Generic[P, T]):
    """A learning loop, which runs compiled wherever that pays."""

    def __init__(
        self, function: Callable[P, T], check: Callable[[dict[str, Any]], None] | None = None
    ) -> None:
        functools.update_wrapper(self, function)
        self.function: Callable[..., T] = may_run_long(function)
        self.check = check
        self.signature = inspect.signature(function)
        self.told: set[str] = set()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(self._compiled, args, kwargs)

    def uncompiled(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """The same run in plain Python, on dense vectors, where a debugger can follow it."""
        return self._run(self._interpreted, args, kwargs)

    def _run(self, how: Callable[[dict[str, Any]], T], args: Any, kwargs: Any) -> Any:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        given, arguments = bound.arguments, dict(bound.arguments)
        self._check(arguments)
        if "env" in arguments:
            seed_from(arguments["env"], arguments["rng"])
        with _in_place(given, arguments) as originals:
            result = _finite(how(arguments))
        if type(result) is tuple:
            return tuple(originals.get(id(part), part) for part in result)
        return originals.get(id(result), result)

    def _compiled(self, arguments: dict[str, Any]) -> T:
        plain = functools.partial(self._interpreted, arguments)
        if not _worth_compiling(arguments):
            return plain()
        from rlcourse.engine.calls import call

        return call(self.function, arguments, plain, trusted=True, told=self.told)

    def _interpreted(self, arguments: dict[str, Any]) -> T:
        if "features" in arguments:
            size = len(arguments["w"]) if "w" in arguments else None
            arguments = arguments | {"features": maps.as_function(arguments["features"], size)}
        with np.errstate(over="ignore", invalid="ignore"):  # reported as Diverged instead
            return self.function(**arguments)

    def _check(self, arguments: dict[str, Any]) -> None:
        for name in arguments.keys() & NUMBERS:
            arguments[name] = NUMBERS[name](name, arguments[name])
        if "rng" in arguments and not isinstance(arguments["rng"], np.random.Generator):
            raise TypeError("rng must be a generator, such as np.random.default_rng(0)")
        for name in arguments.keys() & LEARNED:
            _check_updatable(name, arguments[name])
        if "env" in arguments:
            _check_against_env(arguments)
        if self.check:
            self.check(arguments)


def _worth_compiling(arguments: dict[str, Any]) -> bool:
    """Another environment steps in Python, so compiling gains only on the sums over features."""
    if type(arguments.get("rng")) not in (np.random.Generator, type(None)):
        return False  # compiled code would miss a subclass's methods
    env = arguments.get("env")
    if env is None or has_sampler(env):
        return True
    space = env.observation_space
    is_plain = isinstance(space, Discrete) or isinstance(space, Box) and len(space.shape) == 1
    return is_plain and "features" in arguments and maps.is_sparse(arguments["features"])


def _check_updatable(name: str, array: Any) -> None:
    if isinstance(array, np.ndarray) and not (array.dtype.kind == "f" and array.flags.writeable):
        fault = f"holds {array.dtype}" if array.flags.writeable else "is read-only"
        raise ValueError(
            f"{name} is updated in place, but it {fault}. Pass {name}.astype(float), "
            "or make it with np.zeros"
        )


@contextlib.contextmanager
def _in_place(given: dict[str, Any], arguments: dict[str, Any]) -> Iterator[dict[int, Any]]:
    """Write back what was learned in a copy of another layout. Yields the originals, by id."""
    names = [name for name in LEARNED if isinstance(given.get(name), np.ndarray)]
    copied = [name for name in names if not np.may_share_memory(given[name], arguments[name])]
    watched = getattr(getattr(given.get("env"), "sampler", None), "watched", np.zeros(0))
    for name in copied:
        if np.may_share_memory(given[name], watched):
            raise ValueError(f"a watched {name} must be contiguous: give both a copy of it")
    try:
        yield {id(arguments[name]): given[name] for name in names}
    finally:
        for name in copied:
            with np.errstate(over="ignore"):
                given[name][...] = arguments[name]


def algorithm(function: Callable[P, T]) -> Algorithm[P, T]:
    """Mark a learning loop."""
    return Algorithm(function)


def algorithm_with(
    check: Callable[[dict[str, Any]], None],
) -> Callable[[Callable[P, T]], Algorithm[P, T]]:
    """Mark a learning loop that has more to check. `check` may replace entries of its argument."""
    return lambda function: Algorithm(function, check)


def check_weights(arguments: dict[str, Any], actions: tuple[int, ...] = ()) -> None:
    """Refuse weights that do not fit the features, and the actions if there are any."""
    features, w = arguments["features"], arguments["w"]
    size = int(features.size) if maps.is_sparse(features) else len(np.atleast_1d(w))
    meaning = "features by actions" if actions else "one for each feature"
    arguments["w"] = validate.table("w", w, (size, *actions), meaning)


def _check_against_env(arguments: dict[str, Any]) -> None:
    env: Any = arguments["env"]
    if not isinstance(arguments["env"], gymnasium.Env):
        raise TypeError(f"env must be an environment, such as Env(maze(), rng), not {env!r}")
    if not isinstance(env.action_space, Discrete) or env.action_space.start:
        raise ValueError(f"the actions must be numbered from 0, not {env.action_space}")
    space, n_actions = env.observation_space, int(env.action_space.n)
    if "features" in arguments:
        maps.check_fit(arguments["features"], space)
        check_weights(arguments, () if "policy" in arguments else (n_actions,))
    if not arguments.keys() & {"v", "q", "policy"}:
        return
    if not isinstance(space, Discrete) or space.start:
        raise ValueError(f"a table needs states numbered from 0, not {space}")
    n_states = int(space.n)
    shape = n_states, n_actions
    if "policy" in arguments:
        legal = getattr(env.task, "legal", True) if has_sampler(env) else True
        arguments["policy"] = validate.policy(arguments["policy"], np.full(shape, legal, bool))
    if "v" in arguments:
        arguments["v"] = validate.table("v", arguments["v"], (n_states,), "one for each state")
    if "q" in arguments:
        arguments["q"] = validate.table("q", arguments["q"], shape, "states by actions")
        if (illegal := illegal_in(env)) is not None:
            arguments["q"][illegal] = -np.inf  # never chosen


def _finite(result: Any) -> Any:
    for part in result if isinstance(result, tuple) else [result]:
        if isinstance(part, np.ndarray | float) and not np.all(
            (np.abs(part) < HUGE) | (part == -np.inf)
        ):
            raise Diverged(BLEW_UP)
    return result
