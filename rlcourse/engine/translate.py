"""Makes the copy of a function that Numba compiles, with copies of all that it uses.

Compiled code holds its global variables as constants. So a copy is filed under its code and the
present values of those variables, and a change to any of them gives a new copy.
"""

import builtins
import contextlib
import functools
import hashlib
import inspect
import itertools
import random
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import gymnasium
import numba
import numpy as np

from rlcourse.engine import classes, everyday, inference, internals, layout, library, records
from rlcourse.engine.rewrite import rewritten
from rlcourse.engine.sources import Path, is_library, is_ours, paths_in

STAND_INS = {id(old): new for old, new in library.STAND_INS}
REPLACEMENTS = {id(old): new for old, new in everyday.REPLACEMENTS}
OPERATORS = ("__len__", "__getitem__", "__iter__", "__contains__", "__bool__", "__add__", "__mul__")
MISSING = object()
GATHERED = ...  # the default of a ** parameter. No code that uses it compiles
_copies: dict[Any, "Copy"] = {}
_classes: dict[Any, type] = {}
_constructors: dict[Any, Any] = {}


class Copy(NamedTuple):
    """A function that is ready for Numba."""

    dispatcher: Any
    options: dict[str, Any]
    lazy: str | None  # the parameter that takes a ledger of traces in place of weights


def _members(cls: type) -> dict[str, Any]:
    """The methods, properties and constants of a class, less Python's special ones."""
    found = {name: v for base in cls.__mro__[::-1] for name, v in vars(base).items()}
    special = {*dir(NamedTuple("Empty", [])), *getattr(cls, "_fields", ())}
    return {
        name: member
        for name, member in found.items()
        if name == "__call__" or not (name in special or name.startswith("__"))
    }


def _is_method(member: Any) -> bool:
    return inspect.isfunction(member.fget if isinstance(member, property) else member)


def own(value: Any) -> Any:
    """A NamedTuple of ours, whose methods compiled code may now call."""
    _teach_own(type(value))  # type: ignore[arg-type]
    return value


@functools.cache
def _teach_own(cls: type) -> None:
    checked = hasattr(cls, "active") and not hasattr(cls, "all_ones")  # its fields may disagree

    def translate(function: Any) -> Any:
        copy = Translator(checked).copy(function)
        return copy.dispatcher.py_func, copy.options

    layout.teach(cls, {n: m for n, m in _members(cls).items() if _is_method(m)}, translate)


class Translator:
    """Translates what one call uses.

    Args:
        checked: whether our own functions get bounds checks too, as a user's always do.
        lean: whether to try the forms that save allocations, which not all code can use.
    """

    def __init__(self, checked: bool, lean: bool = True) -> None:
        self.checked, self.lean = checked, lean
        self.files: set[str] = set()  # where the user's code is
        self.frozen: dict[str, np.ndarray] = {}  # global arrays, by name
        self.uses_global_random = self.met_users_code = False
        self._open: list[Any] = []
        self._made: dict[type, Any] = {}  # the constructor of each class that was met

    def copy(self, function: Any, lazy: bool = False) -> Copy:
        """The function for Numba. With `lazy`, its traces are made lazy if they can be."""
        if any(function is other for other in self._open):
            raise RecursionError(f"a function calls itself: {function.__name__}")
        self._open.append(function)
        lazy = lazy and "zeros_like" in function.__code__.co_names
        try:
            key: Any = function, self.checked, self.lean, lazy
            if not is_ours(function):
                self.met_users_code = True
                self.files.add(function.__code__.co_filename)
                key = self._key(function), self.lean, lazy
            if key not in _copies:
                _copies[key] = self._build(function, lazy)
            return _copies[key]
        finally:
            self._open.pop()

    def _key(self, function: Any) -> Any:
        code = function.__code__
        used = self._used(code, _scope(function)).items()
        keys = [self._constant(".".join(path), value)[1] for path, value in used]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        if "__class__" in code.co_freevars:  # super() calls other methods of the class
            keys.append(self._constant("", _scope(function)["__class__"])[1])
        return code, code.co_filename, *keys, *(self._constant("", d)[1] for d in defaults)

    def _used(self, code: CodeType, scope: dict[str, Any]) -> dict[Path, Any]:
        """The values that code reads, found through modules and through objects' plain data."""
        used = {}
        for path in paths_in(code):
            value, n = scope.get(path[0], vars(builtins).get(path[0], MISSING)), 1
            while n < len(path) and not isinstance(value, np.ndarray | np.generic):
                inner = getattr(value, path[n], MISSING)
                if inner is MISSING or callable(inner) and not isinstance(value, ModuleType):
                    break
                value, n = inner, n + 1
            if value is not MISSING:
                used[path[:n]] = value
        return {p: v for p, v in used.items() if not any(p[:n] in used for n in range(1, len(p)))}

    def _build(self, function: Any, lazy: bool) -> Copy:
        scope = _scope(function)
        ours = is_ours(function) and function.__module__ != everyday.__name__
        code, lazy_name = function.__code__, None
        if lazy or not ours or "append" in code.co_names:
            scope |= {"__name__": function.__module__}
            code, lazy_name = rewritten(code, scope, users=not ours, lean=self.lean, lazy=lazy)
        names: dict[str, Any] = {"__name__": function.__module__ or "__main__"}
        for path, value in self._used(code, scope).items():
            place = names
            for name in path[:-1]:  # Numba reads a module's attributes as constants
                place = vars(place.setdefault(name, ModuleType(name)))
            place[path[-1]] = _read_only(self._constant(".".join(path), value)[0])
        # Numba mishandles keyword-only parameters, so the copy has ordinary ones.
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        last = [p.default for p in parameters][::-1]
        if code.co_flags & inspect.CO_VARKEYWORDS and not code.co_flags & inspect.CO_VARARGS:
            flags = code.co_flags ^ inspect.CO_VARKEYWORDS  # the caller gathers them in a record
            code = code.replace(co_flags=flags, co_kwonlyargcount=code.co_kwonlyargcount + 1)
            last[0] = GATHERED
        defaults = itertools.takewhile(lambda d: d is not inspect.Parameter.empty, last)
        copy = FunctionType(
            code.replace(
                co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
            ),
            names,
            None,
            tuple(_read_only(self._constant("", default)[0]) for default in defaults)[::-1],
            tuple(CellType(names.get(name)) for name in code.co_freevars),
        )
        if not ours:
            return Copy(inference.jit(copy), inference.OPTIONS, lazy_name)
        options = layout.INLINE | {"boundscheck": self.checked}
        if hasattr(function, "may_run_long"):
            options["pipeline_class"] = internals.LongRunning
        return Copy(numba.njit(copy, **options), options, lazy_name)

    def _constant(self, name: str, value: Any) -> tuple[Any, Any]:
        """What stands for a global value, and a key that changes whenever the value does."""
        owner = getattr(value, "__self__", None)
        self.uses_global_random |= isinstance(owner, random.Random | np.random.RandomState)
        converted = self.value(value, inside=True)
        return converted, self._fingerprint(name, converted)

    def _fingerprint(self, name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.void) and not value.dtype.hasobject:
            self.frozen[name] = np.asarray(value)
            return value.dtype, value.shape, hashlib.sha1(value.tobytes()).digest()
        if isinstance(value, tuple):
            return type(value), *(self._fingerprint(name, item) for item in value)
        if isinstance(value, int | float | complex | str | np.generic):
            return type(value), repr(value)
        return _Identity(value)

    def value(self, value: Any, inside: bool = False) -> Any:
        """What compiled code gets for a value. What cannot be translated is left for Numba to name.

        Python would not see a change to a list that is `inside` something, so it becomes a tuple.
        """
        if isinstance(value, int | float | np.ndarray | np.generic | np.random.Generator | None):
            return value
        self.met_users_code |= not inside and not is_ours(value) and not is_ours(type(value))
        if id(value) in STAND_INS:
            return STAND_INS[id(value)]
        value = REPLACEMENTS.get(id(value), value)
        if isinstance(value, type) and classes.can_follow(value):
            return self._constructor(value)
        if not isinstance(value, type | ModuleType):
            value = getattr(value, "py_func", value)  # from under numba.njit or rl.compiled
        if inspect.isfunction(value):
            leave = value in layout.NATIVE or is_library(value)
            return value if leave else self.copy(value).dispatcher
        if type(value) is tuple or type(value) is list and inside:
            return tuple(self.value(item, True) for item in value)
        cls = type(value)
        if is_library(cls) or isinstance(value, type | gymnasium.Env) or len(self._open) > 20:
            return value
        if is_ours(cls) and callable(value) and not isinstance(value, tuple):  # an algorithm
            return value
        if any(getattr(cls, n, None) not in (None, getattr(tuple, n, None)) for n in OPERATORS):
            return value
        with self._opened(value):
            return self._snapshot(value)

    def _constructor(self, cls: type) -> Any:
        """What compiled code calls to make an object. A change to any method gives a new one."""
        if cls in self._made:
            return self._made[cls]
        self._made[cls] = cls  # all that its methods learn of it, until it has a key
        key: Any = cls, self.lean
        if not is_ours(cls):
            inherited = [m for base in cls.__mro__ for m in classes.functions_of(base).values()]
            key += tuple(self._key(classes.function_in(member)) for member in inherited)
            key += tuple(self._constant(*item)[1] for item in classes.constants_of(cls).items())
            key += tuple(self._constant("", new)[1] for new in classes.factories_of(cls).values())
            self.files |= {classes.function_in(m).__code__.co_filename for m in inherited}
        if key not in _constructors:
            blueprint = records.Blueprint(cls)
            blueprint.make = self._build(classes.constructor(blueprint), False).dispatcher
            self._made[cls] = blueprint.make
            classes.add_functions(blueprint, lambda function: self.copy(function).dispatcher)
            _constructors[key] = blueprint.make
        self._made[cls] = _constructors[key]
        return _constructors[key]

    @contextlib.contextmanager
    def _opened(self, value: Any) -> Iterator[None]:
        """Inside an object of the user's, even our own methods get bounds checks."""
        checked, self.checked = self.checked, True
        self._open.append(value)
        try:
            yield
        finally:
            self.checked = checked
            self._open.pop()

    def _snapshot(self, thing: Any) -> Any:
        """An object as a tuple with methods. It shares its arrays, and cannot be assigned to."""
        cls, self.met_users_code = type(thing), True
        members = _members(cls)
        data = {name: m for name, m in members.items() if not hasattr(m, "__get__")}
        if isinstance(thing, tuple):
            data = dict(zip(getattr(thing, "_fields", ()), thing, strict=False)) | data
        data |= getattr(thing, "__dict__", {})
        methods = {name: m for name, m in members.items() if _is_method(m) and name not in data}
        fields = {}
        for name, item in data.items():
            if not any(item is other for other in self._open):
                with contextlib.suppress(ValueError, TypeError, numba.NumbaError):
                    numba.typeof(item := self.value(item, True))
                    fields[name] = item
        if not methods and tuple(fields) == getattr(cls, "_fields", None):
            return cls._make(fields.values())
        copies = {}
        for method in methods.values():
            function = method.fget if isinstance(method, property) else method
            copies[function] = self.copy(function)
        key = cls, *fields, *(copy.dispatcher for copy in copies.values())
        if key not in _classes:
            about = {"_fields": tuple(fields), "__module__": "snapshot"}
            _classes[key] = new = type(cls.__name__, (tuple,), about)
            layout.teach(new, methods, lambda f: (copies[f].dispatcher.py_func, copies[f].options))
        return _classes[key](fields.values())


class _Identity:
    """Equal only for the very same object, which it keeps alive."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def _read_only(value: Any) -> Any:
    """A constant with copies of its arrays. Numba would let code write to some, to no effect."""
    if isinstance(value, np.ndarray):
        value = value.copy()
        value.flags.writeable = False
    elif isinstance(value, tuple):
        return tuple.__new__(type(value), map(_read_only, value))
    return value


def _scope(function: Any) -> dict[str, Any]:
    """The present values of the global and enclosing variables that a function names."""
    code, outer = function.__code__, function.__globals__
    scope = {path[0]: outer[path[0]] for path in paths_in(code) if path[0] in outer}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        scope[name] = cell.cell_contents
    return scope
