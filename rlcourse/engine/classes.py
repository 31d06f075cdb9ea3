"""Turns a class into a `Blueprint`, and a function that makes a record of it."""

import abc
import dataclasses
import inspect
import typing
from collections.abc import Callable
from typing import Any

from rlcourse.engine import everyday, records
from rlcourse.engine.sources import is_library, is_ours

HARMLESS_BASES = (object, abc.ABC, typing.Generic, tuple)
UNCALLED = {"__repr__", "__str__", "__hash__", "__new__", "__getnewargs__", "in_python"}
UNCALLED |= {"_replace", "_asdict", "_make"}
UNFOLLOWED = ("__getattr__", "__getattribute__", "__del__", "__next__")


def functions_of(cls: type) -> dict[str, Any]:
    """The methods, static methods and properties that compiled code may call."""
    found = {name: v for base in cls.__mro__[::-1] for name, v in vars(base).items()}
    return {name: m for name, m in found.items() if name not in UNCALLED and _is_written(m)}


def _is_written(member: Any) -> bool:
    """Whether it is a function of the class's author's, and not one that a decorator made."""
    function = function_in(member)
    if not inspect.isfunction(function) or is_library(function):
        return False
    return not function.__name__.startswith("__") or function.__code__.co_filename != "<string>"


def function_in(member: Any) -> Any:
    """The function inside a property, a static method or a class method."""
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _has_fields(cls: Any) -> bool:
    """Whether a decorator or a factory wrote the code that sets its fields."""
    code = getattr(cls.__init__, "__code__", None)
    is_generated = dataclasses.is_dataclass(cls) and getattr(code, "co_filename", "") == "<string>"
    return is_generated or issubclass(cls, tuple)


def constants_of(cls: type) -> dict[str, Any]:
    """The class's own data, which each object begins with."""
    found = {name: v for base in cls.__mro__[::-1] for name, v in vars(base).items()}
    return {
        name: value
        for name, value in found.items()
        if not (
            hasattr(value, "__get__") or name.startswith(("__", "_abc_", "_field", "_is_protocol"))
        )
    }


def factories_of(cls: type) -> dict[str, Any]:
    """What makes the first value of a dataclass's fields, for those that say."""
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return {f.name: f.default_factory for f in fields if callable(f.default_factory)}


def can_follow(cls: Any) -> bool:
    """Whether its objects do no more than hold fields, and have the methods that we see."""
    if is_ours(cls):
        return cls.__module__ == everyday.__name__
    if any(is_library(base) and base not in HARMLESS_BASES for base in cls.__mro__):
        return False
    if issubclass(cls, tuple):  # Numba has its own form for one with no methods or defaults
        return hasattr(cls, "_fields") and bool(
            functions_of(cls) or vars(cls).get("_field_defaults")
        )
    if inspect.isfunction(cls.__init__) and inspect.getfullargspec(cls.__init__).varargs:
        return False
    odd = {*UNFOLLOWED, "__new__", *(() if dataclasses.is_dataclass(cls) else ["__setattr__"])}
    is_odd = any(odd & {*vars(base)} for base in cls.__mro__ if base not in HARMLESS_BASES)
    return not is_odd and type(cls) in (type, abc.ABCMeta) and not inspect.isabstract(cls)


def constructor(blueprint: records.Blueprint) -> Callable[..., Any]:
    """A plain function that does what calling the class does."""
    cls: Any = blueprint.cls
    parameters = [*inspect.signature(cls).parameters.values()]
    scope = {f"constant_{name}": value for name, value in constants_of(cls).items()}
    fields = {name: f"constant_{name}" for name in constants_of(cls)}
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    names = [p.name for p in parameters]
    defaults |= {p.name: ... for p in parameters if p.kind == p.VAR_KEYWORD}
    if _has_fields(cls):
        fields |= {name: name for name in names}
        for name, factory in factories_of(cls).items():
            scope[f"new_{name}"], defaults[name] = factory, None
            fields[name] = f"new_{name}()" + (
                f" if {name} is None else {name}" if name in names else ""
            )
        then = "made.__post_init__()" if hasattr(cls, "__post_init__") else "pass"
    else:
        then = f"made.__init__({', '.join(names)})" if "__init__" in functions_of(cls) else "pass"
    fields = dict(sorted(fields.items()))
    scope |= {"new_record": records.maker(blueprint, (*fields,)), "__name__": cls.__module__}
    scope |= {f"default_{name}": value for name, value in defaults.items()}
    head = ", ".join(f"{name}=default_{name}" if name in defaults else name for name in names)
    values = "".join(f"({value}), " for value in fields.values())
    text = f"def make({head}):\n made = new_record(({values}))\n {then}\n return made"
    exec(compile(text, "<class>", "exec"), scope)
    return scope["make"]


def add_functions(blueprint: records.Blueprint, translate: Callable[[Any], Any]) -> None:
    """Give a blueprint the compiled copies of its class's functions."""
    cls: Any = blueprint.cls
    members = functions_of(cls)
    if issubclass(cls, tuple):
        fields = "".join(f"self.{name}, " for name in cls._fields)
        members["__iter__"] = eval(f"lambda self: ({fields})", {"__name__": cls.__module__})
    tables = {property: blueprint.properties, staticmethod: blueprint.static, classmethod: {}}
    for name, member in members.items():
        tables.get(type(member), blueprint.methods)[name] = translate(function_in(member))
