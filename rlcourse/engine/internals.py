"""What the engine uses of Numba beyond its extension API. Look here first after an upgrade.

Look next at `inference`, `widening`, `repairs` and `refusals`, which read its intermediate code.
"""

import ctypes
import functools
import pickle
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, serialize
from numba.core import ir as numba_ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompilerBase, CompileResult, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.datamodel import default_manager
from numba.core.imputils import lower_constant
from numba.core.registry import cpu_target
from numba.core.typed_passes import InlineOverloads
from numba.core.typing.templates import AttributeTemplate, fold_arguments, signature
from numba.core.untyped_passes import InlineClosureLikes
from numba.cpython import listobj
from numba.cpython.unsafe.tuple import tuple_setitem as with_item
from numba.extending import intrinsic
from numba.np.random.generator_core import next_uint32, next_uint64

from rlcourse.engine import threads

__all__ = [
    "AttributeTemplate",
    "Compiler",
    "global_compiler_lock",
    "lower_constant",
    "next_uint32",
    "next_uint64",
    "signature",
    "with_item",
]

RESULT = "<result>"
GENERATOR = types.NumPyRandomGeneratorType("generator")
GeneratorModel: Any = type(default_manager[GENERATOR])

# Machine code finds these by name, since an address would not outlast the process.
binding.add_symbol("rlcourse_alarm", ctypes.addressof(threads.ALARM))
binding.add_symbol("rlcourse_answer", id(threads.answer))


def _symbol(builder: Any, name: str, kind: Any) -> Any:
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, kind, name)


def _ask(context: Any, builder: Any, request: Any) -> None:
    """Write a call of `threads.answer`, which passes on any exception."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    argument = python.long_from_longlong(request)
    function = _symbol(builder, "rlcourse_answer", ir.IntType(8))
    result = python.call_function_objargs(builder.bitcast(function, python.pyobj), [argument])
    python.decref(argument)
    python.decref(result)
    python.gil_release(lock)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)


@intrinsic
def ask(typing: Any, request: Any) -> Any:
    """Call `threads.answer`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _ask(context, builder, args[0])
        return context.get_dummy_value()

    return types.none(types.int64), build


@intrinsic
def _heed_alarm(typing: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        alarm = builder.load_atomic(_symbol(builder, "rlcourse_alarm", word), "monotonic", 8)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, alarm)):
            _ask(context, builder, word(threads.SHOULD_I_STOP))
        return context.get_dummy_value()

    return types.none(), build


@register_pass(mutates_CFG=False, analysis_only=False)
class HeedAlarm(FunctionPass):
    """Starts each turn of each loop with a look at the alarm."""

    _name = "rlcourse_heed_alarm"
    every_loop = True

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        loops = compute_cfg_from_blocks(blocks).loops()
        for label in loops:
            block, at = blocks[label], blocks[label].loc
            is_for = any(block.find_exprs("iternext"))
            is_inner = sum(label in loop.body for loop in loops.values()) > 1
            if is_for and is_inner and not self.every_loop:
                continue
            function, result = (block.scope.redefine(name, at) for name in ("$heed", "$heeded"))
            block.body[:0] = [
                numba_ir.Assign(numba_ir.Global("heed", _heed_alarm, at), function, at),
                numba_ir.Assign(numba_ir.Expr.call(function, (), (), at), result, at),
            ]
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _HeedAlarmAtTimes(HeedAlarm):
    """The same, but not in inner `for` loops."""

    _name = "rlcourse_heed_alarm_at_times"
    every_loop = False


def _written_to(line: Any) -> Any:
    if isinstance(line, numba_ir.SetItem | numba_ir.StaticSetItem):
        return line.target
    value: Any = getattr(line, "value", None)
    return value.lhs if isinstance(value, numba_ir.Expr) and value.op == "inplace_binop" else None


def _keeping_writes(inliner: Any) -> Any:
    """A pass that inlines. Numba's own then drops `row[i] = x` if row came from a `for`."""

    @register_pass(mutates_CFG=True, analysis_only=False)
    class Careful(inliner):
        _name = f"rlcourse_{inliner._name}"

        def run_pass(self, state: Any) -> bool:
            code, names = state.func_ir, state.func_ir.arg_names
            lines = [line for block in code.blocks.values() for line in block.body]
            code.arg_names = (*names, *(v.name for v in map(_written_to, lines) if v))
            try:
                return super().run_pass(state)  # it keeps what is written to an argument
            finally:
                code.arg_names = names

    return Careful


CAREFUL = {old: _keeping_writes(old) for old in (InlineClosureLikes, InlineOverloads)}


class _Unoptimised(JITCodeLibrary):
    """Code that is only ever inlined. Optimising it alone would double the time to compile."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # sets a copy aside for the callers
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # which gets no machine code
        super()._finalize_specific()


class Inlined(CompilerBase):
    """Numba's own passes, for a function that only compiled code calls."""

    added: tuple[tuple[Any, Any], ...] = ()  # each a pass, and the one that it follows
    replaced: dict[Any, Any] = {}

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unoptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        passes = DefaultPassBuilder.define_nopython_pipeline(state)
        for new, previous in self.added:
            passes.add_pass_after(new, previous)
        passes.passes = [(self.replaced.get(old, old), about) for old, about in passes.passes]
        passes.finalize()
        return [passes]


class LongRunning(Inlined):
    """The same, for a learning loop of ours. Its inner `for` loops are short."""

    added = ((_HeedAlarmAtTimes, InlineClosureLikes),)


@functools.cache
def returning(dispatcher: Any, kind: Any) -> Any:
    """A twin of a user's function, whose `inference` begins with this type for its result."""
    pipeline = dispatcher._compiler.pipeline_class
    options = dispatcher.targetoptions | {"pipeline_class": pipeline, "locals": {RESULT: kind}}
    return numba.jit(dispatcher.py_func, **options)


def folded(parameters: Any, args: Any, kws: Any) -> tuple[Any, ...]:
    """The types of a call's arguments, one for each parameter."""
    return fold_arguments(
        parameters,
        args,
        dict(kws),
        lambda i, parameter, kind: kind,
        lambda i, parameter, default: types.Omitted(default),
        lambda i, parameter, kinds: types.StarArgTuple(kinds),
    )


@intrinsic
def append_if_room(typing: Any, items: Any, item: Any) -> Any:
    """Add to a list that need not grow, and say so. Numba's `append` counts references twice."""
    is_list = isinstance(items, types.List) and not items.reflected

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not is_list or types.unliteral(item) != items.dtype:
            return cgutils.false_bit
        instance = listobj.ListInstance(context, builder, items, args[0])
        size = instance.size
        has_room = builder.icmp_signed("<", size, instance._payload.allocated)
        with cgutils.if_likely(builder, has_room):
            instance.inititem(size, args[1], incref=True)
            instance.size = builder.add(size, size.type(1))
        return has_room

    return types.boolean(items, types.unliteral(item)), build


def machine() -> str:
    """What machine code depends on: the system, the processor and its features."""
    return repr(cpu_target.target_context.codegen().magic_tuple())


def to_bytes(dispatcher: Any) -> bytes:
    """The machine code of a function that was compiled once."""
    (compiled,) = dispatcher.overloads.values()
    return serialize.dumps(compiled._reduce())


def from_bytes(data: bytes) -> Callable[..., Any]:
    """The function that `to_bytes` saved."""
    cpu_target.target_context.refresh()
    return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(data)).entry_point


_move = listobj.ListInstance.move


def _move_and_clear(self: Any, to: Any, start: Any, count: Any) -> None:
    """Numba's `pop(i)` and `del` leave a stale copy of the last item, and free an array twice."""
    _move(self, to, start, count)
    builder = self._builder
    with builder.if_then(builder.icmp_signed("<", to, start)):
        self.zfill(builder.add(to, count), builder.add(start, count))


listobj.ListInstance.move = _move_and_clear
