"""Parts of Python's standard library, in plain Python that is compiled just as a user's is.

Nothing here runs uncompiled, except `in_python`, which makes the real thing for a result.
"""
# mypy: allow-untyped-defs, disable-error-code="assignment"
# ruff: noqa: D101, D102, D103, D105, D107

import bisect
import collections
import functools
import itertools
import math
import operator
import random
import statistics
from typing import Any

import numpy as np

from rlcourse.engine import draws
from rlcourse.engine.library import folded
from rlcourse.engine.records import counts_of, first_of, hashed, pairs_of
from rlcourse.engine.unions import missing_key, present

REPLACEMENTS: list[tuple[Any, Any]] = []  # each a class or a function, and what replaces it


def replaces(*originals: Any) -> Any:
    def register(new: Any) -> Any:
        REPLACEMENTS.extend((original, new) for original in originals)
        return new

    return register


class Tuple:
    """One whose length is not known beforehand."""

    in_python = staticmethod(lambda items: tuple(items))

    def __init__(self, items):
        self.items = [item for item in items]  # noqa: C416 (Numba's list() takes less)

    def __len__(self):
        return len(self.items)

    def __iter__(self):
        return self.items

    def __getitem__(self, i):
        return self.items[i]

    def index(self, item):
        return self.items.index(item)

    def count(self, item):
        return self.items.count(item)


@replaces(collections.deque)
class Deque(Tuple):
    in_python = staticmethod(lambda items, maxlen, most: collections.deque(items, maxlen))

    def __init__(self, iterable=None, maxlen=None):
        self.items, self.maxlen, self.most = [], maxlen, 2**62 if maxlen is None else maxlen
        if iterable is not None:
            self.extend(iterable)

    def __setitem__(self, i, item):
        self.items[i] = item

    def append(self, item):
        self.items.append(item)
        if len(self.items) > self.most:
            self.items.pop(0)

    def appendleft(self, item):
        self.items.insert(0, item)
        if len(self.items) > self.most:
            self.items.pop()

    def extend(self, items):
        for item in [item for item in items]:  # noqa: C416 (they may be its own)
            self.append(item)

    def pop(self):
        return self.items.pop()

    def popleft(self):
        return self.items.pop(0)

    def clear(self):
        self.items.clear()


class Keys:
    """The keys of a dict in their order, and a hash table of their places."""

    def __init__(self):
        self.names, self.places = [], np.full(8, -1)

    def slot(self, key):
        """Where the table has the key's place, or else would have it."""
        names, places = self.names, self.places
        if len(names) < 0:
            names.append(key)  # never runs, but shows what the keys are
        i = hashed(key) * -7046029254386353131 >> 32 & len(places) - 1
        while places[i] >= 0 and names[places[i]] != key:
            i = i + 1 & len(places) - 1
        return i

    def find(self, key):
        return self.places[self.slot(key)]

    def add(self, key):
        """The place of a key, which is the last if it is new."""
        if self.places[slot := self.slot(key)] >= 0:
            return self.places[slot]
        self.places[slot] = len(self.names)
        self.names.append(key)
        if 2 * len(self.names) > len(self.places):
            self.rehash(2 * len(self.places))
        return len(self.names) - 1

    def rehash(self, size):
        self.places = np.full(size, -1)
        for place in range(len(self.names)):
            self.places[self.slot(self.names[place])] = place

    in_python = staticmethod(lambda names, places: names)


class View:
    """The keys or the values of a dict, which can only be read in turn."""

    def __init__(self, column):
        self.column = column

    def __len__(self):
        return len(self.column)

    def __iter__(self):
        return self.column

    def __contains__(self, item):
        return item in self.column


class Items:
    def __init__(self, names, entries):
        self.names, self.entries = names, entries

    def __len__(self):
        return len(self.names)

    def __iter__(self):
        place = 0
        while place < len(self.names):
            yield self.names[place], self.entries[place]
            place += 1


@replaces(dict)
class Dict:
    in_python = staticmethod(lambda index, entries, **_: dict(zip(index, entries, strict=True)))

    def __init__(self, pairs=None):
        self.index, self.entries = Keys(), []
        if pairs is not None:
            self.update(pairs)

    def __len__(self):
        return len(self.entries)

    def __iter__(self):
        return self.index.names

    def __contains__(self, key):
        return self.index.find(key) >= 0

    def __getitem__(self, key):
        place = self.index.find(key)
        return self.entries[place] if place >= 0 else missing_key()

    def __setitem__(self, key, value):
        if (place := self.index.add(key)) < len(self.entries):
            self.entries[place] = value
        else:
            self.entries.append(value)

    def __delitem__(self, key):
        self.pop(key)

    def get(self, key, default=None):
        place = self.index.find(key)
        return self.entries[place] if place >= 0 else default

    def setdefault(self, key, default=None):
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key, *default):
        if (place := self.index.find(key)) < 0:
            return first_of(default)
        self.index.names.pop(place)
        self.index.rehash(len(self.index.places))
        return self.entries.pop(place)

    def update(self, other):
        for key, value in pairs_of(other):
            self[key] = value

    def clear(self):
        self.index.names.clear()
        self.index.rehash(8)
        self.entries.clear()

    def keys(self):
        return View(self.index.names)

    def values(self):
        return View(self.entries)

    def items(self):
        return Items(self.index.names, self.entries)


@replaces(collections.defaultdict)
class DefaultDict(Dict):
    def __init__(self, factory):
        self.index, self.entries, self.factory = Keys(), [], factory

    def __getitem__(self, key):
        if (place := self.index.find(key)) < 0:
            self.entries.append(self.factory())
            place = self.index.add(key)
        return self.entries[place]


@replaces(collections.Counter)
class Counter(Dict):
    def __getitem__(self, key):
        return self.get(key, 0)

    def __delitem__(self, key):
        self.pop(key, 0)

    def update(self, other):
        for key, count in counts_of(other):
            self[key] += count


def fromkeys(keys, value=None):
    return Dict([(key, value) for key in keys])


@replaces(functools.cache)
class Cache:
    def __init__(self, function):
        self.function, self.known = function, Dict()

    def __call__(self, *args):
        if args not in self.known:
            self.known[args] = self.function(*args)
        return self.known[args]


@replaces(random.Random)
class Random:
    """Gives the very numbers that Python's does."""

    def __init__(self, x=None):
        self.rng = draws.twister(x)

    def _below(self, n):
        if n < 1 or n >= 2**32:
            raise ValueError("there must be from 1 to 2**32 - 1 things to choose from")
        bits = 1
        while n >> bits:
            bits += 1
        while (k := draws.next_bits(self.rng) >> 32 - bits) >= n:
            pass
        return k

    def random(self):
        return self.rng.random()

    def uniform(self, a, b):
        return a + (b - a) * self.rng.random()

    def randrange(self, start, stop=None):
        return self._below(start) if stop is None else start + self._below(stop - start)

    def randint(self, a, b):
        return a + self._below(b + 1 - a)

    def choice(self, seq):
        return seq[self._below(len(seq))]

    def shuffle(self, x):
        for i in range(len(x) - 1, 0, -1):
            j = self._below(i + 1)
            x[i], x[j] = x[j], x[i]

    def choices(self, population, weights=None, k=1):
        n = len(population)
        if weights is None:
            return [population[int(self.rng.random() * n)] for _ in range(k)]
        totals = np.cumsum(weights)
        if len(totals) != n or not 0 < totals[-1] < np.inf:
            raise ValueError("choices needs one weight for each item, with a positive sum")
        return [
            population[bisect_right(totals, self.rng.random() * totals[-1], 0, n - 1)]
            for _ in range(k)
        ]


@replaces(bisect.bisect_right)
def bisect_right(a, x, lo=0, hi=None):
    low, high = lo, len(a) if hi is None else hi
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if x < a[middle] else (middle + 1, high)
    return low


@replaces(bisect.bisect_left)
def bisect_left(a, x, lo=0, hi=None):
    low, high = lo, len(a) if hi is None else hi
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if a[middle] < x else (low, middle)
    return low


def sorted_by_key(pairs, reverse=False):
    """The items of the pairs (key, item), by a merge sort of their keys. Ties keep their order."""
    n, width = len(pairs), 1
    order, merged = np.arange(n), np.arange(n)
    while width < n:
        for start in range(0, n, 2 * width):
            i, j = start, min(start + width, n)
            middle, end = j, min(j + width, n)
            for k in range(start, end):
                takes_later = i == middle
                if i < middle and j < end:
                    a, b = pairs[order[i]][0], pairs[order[j]][0]
                    takes_later = a < b if reverse else b < a
                merged[k] = order[j if takes_later else i]
                i, j = i + (not takes_later), j + takes_later
        order, merged, width = merged, order, 2 * width
    return [pairs[i][1] for i in order]


@replaces(math.fsum)
def fsum(items):
    """By Neumaier's method, which is within one rounding of Python's."""
    total = lost = 0.0
    for x in items:
        new = total + x
        lost += (total - new) + x if abs(total) >= abs(x) else (x - new) + total
        total = new
    return total + lost if np.isfinite(total) else total


@replaces(statistics.fmean, statistics.mean)
def fmean(items):
    if not len(items):
        raise ValueError("a mean needs at least one number")
    return fsum(items) / len(items)


@replaces(np.apply_along_axis)
def apply_along_axis(function, axis, matrix, *args):
    _, _ = matrix.shape
    if axis % 2:
        return np.array([function(row, *args) for row in matrix])
    return np.array([function(column, *args) for column in matrix.T]).T


@replaces(np.lexsort)
def lexsort(keys):
    order = list(range(len(keys[0])))
    for key in keys:
        order = sorted_by_key([(key[i], i) for i in order])
    return np.array(order)


@replaces(np.polyval)
def polyval(p, x):
    total = 0 * x
    for coefficient in p:
        total = total * x + coefficient
    return total


@replaces(functools.reduce)
def reduce(function, items, initial=None):
    total = initial
    for item in items:
        total = folded(function, total, item, initial)
    return present(total)


@replaces(itertools.accumulate)
def accumulate(iterable, func=operator.add, initial=None):
    total = initial
    if initial is not None:
        yield initial
    for item in iterable:
        total = folded(func, total, item, initial)
        yield present(total)


@replaces(itertools.chain)
def chain(first, second):
    for item in first:  # noqa: UP028 (Numba lacks `yield from`)
        yield item
    for item in second:  # noqa: UP028
        yield item


@replaces(itertools.islice)
def islice(iterable, start, stop=-1):
    first, last = (0, start) if stop == -1 else (start, stop)
    for i, item in zip(range(2**62 if last is None else last), iterable):  # noqa: B905
        if i >= first:
            yield item


@replaces(itertools.pairwise)
def pairwise(iterable):
    last, begun = None, False
    for item in iterable:
        if begun:
            yield present(last), item
        last, begun = item, True


@replaces(itertools.product)
def product(first, second):
    later = [b for b in second]  # noqa: C416
    return [(a, b) for a in first for b in later]


@replaces(itertools.repeat)
def repeat(item, times=2**62):
    for _ in range(times):
        yield item


@replaces(itertools.takewhile)
def takewhile(predicate, iterable):
    for item in iterable:
        if not predicate(item):
            return
        yield item


@replaces(operator.itemgetter)
def itemgetter(i):
    return lambda items: items[i]
