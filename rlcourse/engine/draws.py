"""Random functions in their usual forms. A generator's usual draws equal NumPy's."""

import random
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload_method

from rlcourse.engine.internals import GENERATOR, Compiler, next_uint32, next_uint64
from rlcourse.engine.layout import INLINE, Draws, by_type, inline, is_none, lender
from rlcourse.engine.library import stands_for
from rlcourse.engine.threads import here

CHECKED = INLINE | {"boundscheck": True}
_lend = lender(Draws(), borrow=True)


@intrinsic
def _as_numbas(typing: Any, rng: Any) -> Any:
    """The same generator, with Numba's own methods."""
    return GENERATOR(rng), lambda context, builder, signature, args: args[0]


@intrinsic
def _high_half(typing: Any, a: Any, b: Any) -> Any:
    """The upper 64 bits of a product."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in args))
        return builder.trunc(builder.lshr(product, wide(64)), args[0].type)

    return types.int64(types.uint64, types.uint64), build


@inline
def _below(rng: Any, n: Any) -> Any:
    """A whole number below n, by Lemire's method of multiplying and rarely rejecting."""
    if n < 1:
        raise ValueError("there is nothing to choose from: low >= high")
    if n == 1:
        return 0
    span = np.uint64(n)
    while n > 2**32:
        draw = np.uint64(next_uint64(rng.bit_generator))
        if draw * span >= (np.uint64(0) - span) % span:
            return _high_half(draw, span)
    while True:
        product = np.uint64(next_uint32(rng.bit_generator)) * span
        rest = product & np.uint64(2**32 - 1)
        if rest >= span or rest >= np.uint64(2**32) % span:
            return np.int64(product >> np.uint64(32))


@overload_method(Draws, "integers", jit_options=INLINE, strict=False)
def _integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: Any = False
) -> Any:
    if not is_none(dtype) and getattr(dtype, "dtype", None) != types.int64:
        return None
    if is_none(high):
        return lambda rng, low, high=None, size=None, dtype=None, endpoint=False: rng.integers(
            0, low, size, None, endpoint
        )
    if not is_none(size):
        return lambda rng, low, high=None, size=None, dtype=None, endpoint=False: _as_numbas(
            rng
        ).integers(low, high, size, np.int64, endpoint)
    if isinstance(low, types.Integer) and isinstance(high, types.Integer):
        return lambda rng, low, high=None, size=None, dtype=None, endpoint=False: (
            low + _below(rng, high - low + endpoint)
        )


@by_type
def _count(items: Any) -> Any:
    """How many there are to choose from. A number n stands for range(n)."""
    return (lambda items: items) if isinstance(items, types.Integer) else lambda items: len(items)


@by_type(boundscheck=True)
def _item(items: Any, k: Any) -> Any:
    if isinstance(items, types.RangeType):
        return lambda items, k: items.start + k * items.step
    return (lambda items, k: k) if isinstance(items, types.Integer) else lambda items, k: items[k]


@inline
def _weighted(n: int, weights: Any, u: float, are_chances: bool) -> int:
    """The index that a uniform draw u picks."""
    total = 0.0
    for weight in weights:
        if not weight >= 0:
            raise ValueError("probabilities must be numbers from 0 up")
        total += weight
    if len(weights) != n or not total > 0 or are_chances and not abs(total - 1) < 1e-6:
        raise ValueError("choice needs one probability for each item, and they must sum to 1")
    k, below = 0, 0.0
    for weight in weights:
        below += weight
        k += below / total <= u
    return k


@overload_method(Draws, "choice", jit_options=CHECKED, strict=False)
def _choice(rng: Any, a: Any, size: Any = None, p: Any = None) -> Any:
    if not is_none(size):
        if isinstance(size, types.Integer):
            return lambda rng, a, size=None, p=None: np.array(
                [rng.choice(a, p=p) for _ in range(size)]
            )
        return None
    if is_none(p):
        return lambda rng, a, size=None, p=None: _item(a, _below(rng, _count(a)))
    return lambda rng, a, size=None, p=None: _item(a, _weighted(_count(a), p, rng.random(), True))


@overload_method(Draws, "multinomial", jit_options=CHECKED, strict=False)
def _multinomial(rng: Any, n: Any, pvals: Any) -> Any:
    def counts(rng: Any, n: Any, pvals: Any) -> Any:
        drawn = np.zeros(len(pvals), np.int64)
        for _ in range(n):
            drawn[rng.choice(len(pvals), p=pvals)] += 1
        return drawn

    return counts


@overload_method(Draws, "shuffle", jit_options=CHECKED, strict=False)
def _shuffle(rng: Any, x: Any) -> Any:
    def of_items(rng: Any, x: Any) -> None:
        for i in range(len(x) - 1, 0, -1):
            mask = 1
            while mask < i:
                mask = 2 * mask + 1
            j = next_bits(rng) & mask
            while j > i:
                j = next_bits(rng) & mask
            x[i], x[j] = x[j], x[i]

    is_flat = isinstance(x, types.List) or getattr(x, "ndim", 0) == 1
    return of_items if is_flat else lambda rng, x: _as_numbas(rng).shuffle(x)


@overload_method(Draws, "permutation", jit_options=CHECKED, strict=False)
def _permutation(rng: Any, x: Any) -> Any:
    def of_array(rng: Any, x: Any) -> Any:
        items = x.copy()
        rng.shuffle(items)
        return items

    if isinstance(x, types.Integer):
        return lambda rng, x: rng.permutation(np.arange(x))
    return of_array if isinstance(x, types.Array) else None


@overload_method(Draws, "gumbel", jit_options=CHECKED, strict=False)
def _gumbel(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return lambda rng, loc=0.0, scale=1.0, size=None: (
        loc - scale * np.log(-np.log(1 - rng.random(size)))
    )


def _kept_generator(seed: Any) -> np.random.Generator:
    here.kept.append(rng := np.random.default_rng(seed))
    return rng


def _kept_twister(seed: Any) -> np.random.Generator:
    *words, place = random.Random(seed).getstate()[1]
    bits = np.random.MT19937(0)
    bits.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(words, np.uint32), "pos": place},
    }
    return _kept_generator(bits)


def _made_in_python(new: Any) -> Any:
    @by_type(pipeline_class=Compiler)
    def choose(seed: Any) -> Any:
        def make(seed: Any) -> Any:
            with numba.objmode(rng=GENERATOR):
                rng = new(seed)
            return _lend(rng)

        return make

    return choose


_new_generator = _made_in_python(_kept_generator)
twister = _made_in_python(_kept_twister)  # a generator with the stream of random.Random(seed)


@inline
def next_bits(rng: Any) -> Any:
    """The next 32 bits of the stream."""
    return np.int64(next_uint32(rng.bit_generator))


@stands_for(np.random.default_rng)
def _default_rng(seed: Any = None) -> Any:
    if isinstance(seed, Draws):
        return lambda seed=None: seed
    return lambda seed=None: _new_generator(seed)


@stands_for(np.random.choice)
def _numpy_choice(a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    if not is_none(size):
        if is_none(p):
            return lambda a, size=None, replace=True, p=None: np.random.choice(a, size, replace)
        return None
    if is_none(p):
        return lambda a, size=None, replace=True, p=None: _item(a, np.random.randint(_count(a)))
    return lambda a, size=None, replace=True, p=None: _item(
        a, _weighted(_count(a), p, np.random.random(), True)
    )


@stands_for(np.random.uniform)
def _numpy_uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    if is_none(size):
        return lambda low=0.0, high=1.0, size=None: low + (high - low) * np.random.random()
    return lambda low=0.0, high=1.0, size=None: low + (high - low) * np.random.random(size)


@stands_for(np.random.randint)
def _numpy_randint(low: Any, high: Any = None, size: Any = None) -> Any:
    if is_none(high):
        return lambda low, high=None, size=None: _numpy_randint(0, low, size)
    if is_none(size):
        return lambda low, high=None, size=None: np.random.randint(low, high)
    return lambda low, high=None, size=None: np.random.randint(low, high, size)


@stands_for(random.choice)
def _python_choice(seq: Any) -> Any:
    return lambda seq: _item(seq, random.randrange(len(seq)))


@stands_for(random.choices)
def _python_choices(population: Any, weights: Any = None, k: Any = 1) -> Any:
    if is_none(weights):
        return lambda population, weights=None, k=1: [_python_choice(population) for _ in range(k)]
    return lambda population, weights=None, k=1: [
        _item(population, _weighted(len(population), weights, random.random(), False))
        for _ in range(k)
    ]


@numba.njit
def _seed(for_numpy: int, for_python: int) -> None:
    np.random.seed(for_numpy)
    random.seed(for_python)


def follow_python() -> None:
    """Seed this thread's compiled `np.random` and `random` from Python's, so that seeds count."""
    _seed(int(np.random.randint(2**31)), random.getrandbits(31))
