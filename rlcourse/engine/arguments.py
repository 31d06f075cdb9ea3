"""Turns the arguments of one call into what compiled code takes, and serves it while it runs."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from rlcourse.engine import draws, encoders, maps, traces
from rlcourse.engine.primitives import illegal_in
from rlcourse.engine.sampler import Bounds, Numbered, Remote, Sampler, state_like
from rlcourse.engine.sources import has_sampler, is_ours
from rlcourse.engine.threads import RESET, check_stop, here
from rlcourse.engine.translate import Translator, own

MOST_SLOTS = 32  # more active features than this would not fit in registers
MOST_SHARES = 2**13  # larger tables of tiles would crowd the weights out of the processor's cache


class Arguments:
    """The arguments of one call, for our own code if `trusted`, and otherwise for a user's."""

    def __init__(self, given: dict[str, Any], translator: Translator, trusted: bool) -> None:
        self.given, self.translator, self.trusted = given, translator, trusted
        self.envs: list[Any] = []
        self.remote: Callable[[int], None] | None = None
        self.rngs = [value for value in given.values() if isinstance(value, np.random.Generator)]
        self.ledger: traces.Ledger | None = None
        self.values = {name: self._convert(name, value) for name, value in given.items()}

    def _convert(self, name: str, value: Any) -> Any:
        if isinstance(value, int | float | np.ndarray | np.random.Generator):
            return value
        if isinstance(value, gymnasium.Env):
            return self._sampler(value) if has_sampler(value) else self._remote(value)
        if hasattr(value, "active") and (self.trusted or callable(value) and is_ours(type(value))):
            encoder = self._encoder(value)
            return encoder if self.translator.lean else own(encoders.Dense(encoder, value.size))
        if self.trusted and name == "features":
            return own(encoders.Computed(self.translator.value(value), self._function_domain()))
        if is_ours(type(value)) and isinstance(value, tuple) and not callable(value):
            return self.translator.value(value) if hasattr(value, "move") else value
        return self.translator.value(value)

    def _part(self, value: Any) -> Any:
        """A task or a feature map. Only our own run without bounds checks."""
        is_own = is_ours(type(value)) and isinstance(value, tuple)
        return own(value) if is_own else self.translator.value(value)

    def _sampler(self, env: Any) -> Sampler:
        env.claim()
        self.envs.append(env)
        self.rngs.append(env.np_random)
        sampler, space = env.sampler, env.observation_space
        steps = self.given.get("steps")  # a run of set length cannot hang
        changes = {
            "dynamics": self._part(sampler.dynamics),
            "give_up": max(sampler.give_up, steps + 1 if isinstance(steps, int) else 0),
            "np_random": env.np_random,
            "like": state_like(space),
        }
        if not self.trusted:
            changes["action_space"] = own(Numbered(sampler.n_actions, env.action_space.np_random))
            if not space.shape:
                changes["observation_space"] = own(Numbered(int(space.n), env.np_random))
            else:
                changes["observation_space"] = Bounds(space.low, space.high, space.shape)
                if not self.translator.lean:
                    changes["like"] = np.zeros(space.shape)
        return own(sampler._replace(**changes))

    def _remote(self, env: Any) -> Remote:
        space = env.observation_space
        state, outcome = np.zeros(space.shape, float if space.shape else np.int64), np.zeros(3)

        def serve(request: int) -> None:
            if request == RESET:
                state[()] = env.reset()[0]
            else:
                state[()], outcome[0], outcome[1], outcome[2], _ = env.step(request)

        self.remote = serve
        return own(Remote(state_like(space), state, outcome, illegal_in(env)))

    def _encoder(self, features: Any) -> Any:
        size, like = int(features.size), maps.domain(features)
        if is_ours(type(features)):
            if hasattr(features, "entries") and features.entries.shape == features.indices.shape:
                return own(encoders.Tabulated(features.indices, features.entries, size))
            if (
                getattr(features, "all_ones", False)
                and 0 < (n := features.n_active()) <= MOST_SLOTS
            ):
                fields = own(features), size, like, (0,) * n
                sides = getattr(features, "sides", ())
                if sides and len(sides) * max(sides) * n**2 <= MOST_SHARES:
                    return own(encoders.Tiled(*fields, encoders.shares_of(features)))
                return own(encoders.Binary(*fields))
        return own(encoders.Listed(self._part(features), size, like))

    def _function_domain(self) -> Any:
        """A user's function gets states as Python would give them: numbers, or arrays."""
        env = self.given.get("env")
        shape = env.observation_space.shape if env else self.given["states"].shape[1:]
        return np.zeros(shape) if shape else 2**62

    def leaves(self) -> list[Any]:
        """Every value, with tuples opened."""
        found, waiting = [], list(self.values.values())
        while waiting:
            value = waiting.pop()
            if isinstance(value, tuple):
                waiting += value
            else:
                found.append(value)
        return found

    def may_be_lazy(self, name: str) -> bool:
        """Whether nothing else reads this array during the call, while it is out of date."""
        w = self.values[name]
        if type(w) is not np.ndarray or w.dtype != np.float64 or w.ndim not in (1, 2):
            return False
        # Our listings bring w up to date before each episode, when an environment looks at it.
        excused = [env.sampler.watched for env in self.envs] if self.trusted else []
        sharing = [
            other
            for other in self.leaves()
            if isinstance(other, np.ndarray) and np.may_share_memory(w, other)
        ]
        return w.flags.carray and sum(all(x is not e for e in excused) for x in sharing) == 1

    def make_lazy(self, name: str) -> None:
        """Put a ledger of traces in place of some weights."""
        self.values[name] = self.ledger = own(traces.ledger_for(self.values[name]))

    def run(self, entry: Callable[..., Any]) -> Any:
        """Call the compiled code."""
        # Python's own draws take these locks, and a remote environment may make some.
        locks = [] if self.remote else sorted({g.bit_generator.lock for g in self.rngs}, key=id)
        outer = here.listener, here.kept
        for lock in locks:
            lock.acquire()
        try:
            here.listener, here.kept = self.remote or self._empty_logs, []
            if self.translator.uses_global_random:
                draws.follow_python()
            check_stop()
            return _owned(entry(*self.values.values()))
        finally:
            here.listener, here.kept = outer
            for lock in locks:
                lock.release()
            if self.ledger:
                traces.close(self.ledger)

    def _empty_logs(self, request: int) -> None:
        for env in self.envs:
            env.empty_log()


def _owned(result: Any) -> Any:
    """The result, with a copy of any array that points into memory that it does not hold."""
    if isinstance(result, np.ndarray) and result.base is None and not result.flags.owndata:
        return result.copy()
    if isinstance(result, tuple) or isinstance(result, list) and not np.isscalar([*result, 0][0]):
        return getattr(type(result), "_make", type(result))(map(_owned, result))
    return result
