"""The ways into compiled code, other than an algorithm's. Using one imports no Numba yet."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import gymnasium

from rlcourse.engine.sources import has_sampler

F = TypeVar("F", bound=Callable[..., Any])


def may_run_long(function: F) -> F:
    """Mark a function of ours whose loops must heed the stop button."""
    function.may_run_long = True  # type: ignore[attr-defined]
    return function


def kernel(function: F, trusted: bool = False) -> F:
    """Mark a short loop over numbers, which runs compiled even when Python calls it."""

    @functools.wraps(function)
    def run(*args: Any) -> Any:
        from rlcourse.engine.calls import call_briefly

        return call_briefly(function, args, trusted)

    run.py_func = function  # type: ignore[attr-defined]
    return cast(F, run)


def trusted_kernel(function: F) -> F:
    """The same with no bounds checks, for a private loop whose callers answer for its arguments."""
    return kernel(function, trusted=True)


class Compiled:
    """A function that runs compiled if Numba can compile it, and as plain Python if not."""

    def __init__(self, function: Callable[..., Any]) -> None:
        function = getattr(function, "py_func", function)
        if not inspect.isfunction(function):
            raise TypeError(f"compiled takes a function written with def, not {function!r}")
        functools.update_wrapper(self, function)
        self.py_func = function
        self.signature = inspect.signature(function, follow_wrapped=False)
        self.told: set[str] = set()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from rlcourse.engine.calls import call

        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        plain = functools.partial(self.py_func, *args, **kwargs)
        for value in bound.arguments.values():
            is_env = isinstance(value, gymnasium.Env) or hasattr(value, "action_space")
            if is_env and not has_sampler(value):
                return plain()
        return call(self.py_func, bound.arguments, plain, trusted=False, told=self.told)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function of your own for full-size runs, with the helpers that it calls.

    It keeps its bounds checks, heeds the stop button, and is compiled anew when a global variable
    or a helper changes. If Numba cannot compile it, this shows the line and how to rewrite it, and
    runs it as plain Python. `run` then does fewer runs.

    Example:
        fast = rl.compiled(my_q_learning)
        fast(rl.Env(rl.cliff(), rng), q, episodes=500, alpha=0.5, gamma=1, epsilon=0.1, rng=rng)
    """
    return Compiled(function)
