"""Numba's type inference, for a user's function: run again and again, with repairs in between.

Each round may widen some containers (`widening`), or put a `Mend` in place of an operation that
failed (`repairs`). These modules work on Numba's intermediate code: see them after an upgrade.
"""

import itertools
import operator
from typing import Any

import numba
from numba import types
from numba.core import errors, ir, typeinfer
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.postproc import PostProcessor
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineClosureLikes

from rlcourse.engine import handover, internals, refusals
from rlcourse.engine.closures import Closure
from rlcourse.engine.kinds import Joiner, depth, plain, within
from rlcourse.engine.layout import INLINE
from rlcourse.engine.mending import Mend
from rlcourse.engine.operations import fails_later
from rlcourse.engine.repairs import Repairs
from rlcourse.engine.unions import UNSEEN
from rlcourse.engine.widening import Widened, Widener, is_a

MOST_ROUNDS = 40
DEEPEST = 12  # of types within types. One that holds itself would grow without end
ENDLESS = "Cannot keep an object inside itself"


class _Context(Joiner):
    """Also gives a type to the functions that only Python can call."""

    def resolve_value_type(self, value: Any) -> Any:
        try:
            return self.context.resolve_value_type(value)
        except ValueError:
            if handover.may_call(value):
                return handover.Foreign(value)
            raise

    def resolve_setitem(self, *args: Any) -> Any:
        return (
            None if fails_later(operator.setitem, args, {}) else self.context.resolve_setitem(*args)
        )

    def resolve_static_getitem(self, value: Any, index: Any) -> Any:
        is_union = isinstance(value, types.Optional)
        return None if is_union else self.context.resolve_static_getitem(value, index)

    def resolve_getattr(self, kind: Any, name: str) -> Any:
        found = self.context.resolve_getattr(kind, name)
        if found is None and isinstance(kind, types.Module):
            value = getattr(kind.pymod, name, None)
            return handover.Foreign(value) if handover.may_call(value) else None
        return found


class _Round(typeinfer.TypeInferer):
    """One run of Numba's inference, which notes what each line gave or why it failed."""

    def __init__(self, state: Any, seeds: dict[str, Any], results: dict[str, Any]) -> None:
        super().__init__(_Context(state.typingctx), state.func_ir, None)
        self.results = results
        self.line: Any = None
        self.given: dict[str, Any] = {}
        self.failed: list[tuple[Any, Exception]] = []
        self.steps: list[tuple[Any, Any]] = []
        for i, name in enumerate(state.func_ir.arg_names):
            self.seed_argument(name, i, state.args[i])
        for name, kind in seeds.items():
            self.typevars[name].add_type(kind, state.func_ir.loc)
        self.build_constraint()

    def constrain_statement(self, line: Any) -> None:
        before = len(self.constraints.constraints)
        super().constrain_statement(line)
        self.steps += [(line, step) for step in self.constraints.constraints[before:]]

    def add_type(self, name: str, kind: Any, loc: Any, unless_locked: bool = False) -> None:
        if isinstance(self.line, ir.Assign) and self.line.target.name == name:
            self.given[name] = plain(kind)
        super().add_type(name, getattr(kind, "record", kind), loc, unless_locked)

    def resolve_call(self, function: Any, args: Any, kws: Any) -> Any:
        key = getattr(function, "typing_key", function)
        if fails_later(key, args, kws):
            raise errors.TypingError(f"No implementation of {key} for {args}")
        if isinstance(function, Closure) and (wanted := self.results.get(self.line.target.name)):
            function = Closure(function.function, function.members, wanted)
        try:
            return super().resolve_call(function, args, kws)
        except (
            ValueError,
            TypeError,
            AttributeError,
            AssertionError,
            NotImplementedError,
        ) as error:
            if isinstance(key, types.Type):
                raise
            raise errors.TypingError(f"No implementation: {error}") from error  # Numba tripped

    def kind(self, variable: Any) -> Any:
        return self.typevars[variable.name].type if variable.name in self.typevars else None

    def definition(self, variable: Any) -> Any:
        return self.func_ir._definitions.get(variable.name, [None])[0]

    def is_constant(self, variable: Any) -> bool:
        made = self.definition(variable)
        is_named = is_a(made, "getattr") and isinstance(self.kind(made.value), types.Module)
        return is_named or isinstance(made, ir.Const | ir.Global | ir.FreeVar)

    def is_early(self, line: Any) -> bool:
        """Whether a line works on None, which a variable often holds only at first."""
        value: Any = getattr(line, "value", None)
        if is_a(value, "getitem") or isinstance(line, ir.SetItem):
            index = value.index if isinstance(line, ir.Assign) else line.index
            made = self.definition(index)
            used = [index, *(made.items if is_a(made, "build_tuple") else ())]
            used += [value.value] if isinstance(line, ir.Assign) else []
        elif is_a(value, "call", "binop", "inplace_binop", "unary", "getattr", "getiter"):
            used = value.list_vars()
        else:
            return False
        if any(
            types.undefined in within(k)
            for k in map(self.kind, used)
            if isinstance(k, types.BaseTuple)
        ):
            return True
        return any(self.kind(v) == types.none and not self.is_constant(v) for v in used)

    def is_dead(self, line: Any) -> bool:
        """Whether a line works on a value that cannot exist, such as an item of an empty list."""
        value = line.value if isinstance(line, ir.Assign) else line
        is_work = isinstance(
            value, ir.Expr | ir.SetItem | ir.StaticSetItem | ir.SetAttr | ir.DelItem
        )
        return (
            is_work
            and not is_a(value, "phi", "cast")
            and UNSEEN in map(self.kind, value.list_vars())
        )

    def settle(self, patient: bool) -> bool:
        """Apply the constraints until no type changes. Says whether patience left any out."""
        before = None
        while before != (before := self.get_state_token()):
            if any(depth(kind) > DEEPEST for kind in set(before)):
                raise errors.TypingError(ENDLESS, self.func_ir.loc)
            self.failed, waiting = [], False
            for line, step in self.steps:
                self.line = line
                if patient and self.is_early(self.line):
                    waiting = True
                    continue
                try:
                    if not self.is_dead(self.line):
                        step(self)
                    elif isinstance(self.line, ir.Assign):
                        self.add_type(self.line.target.name, UNSEEN, self.line.loc)
                except (errors.TypingError, Widened) as error:
                    if "Undecided type" not in str(error):  # that only follows from another
                        self.failed.append((self.line, error))
            if any(isinstance(error, Widened) for _, error in self.failed):
                break
        return waiting


class _Inference:
    """The rounds for one function."""

    def __init__(self, state: Any) -> None:
        self.state, self.code = state, state.func_ir
        self.merged: dict[str, Any] = {}  # what variables had, where branches meet
        self.results: dict[str, Any] = {}  # the types that calls are asked to return
        self.is_mend = self.code.func_id.modname == Mend.__module__  # which is not mended again
        self.repairs = Repairs(self.code, jit)
        self.returned = [
            block.terminator.value
            for block in self.code.blocks.values()
            if isinstance(block.terminator, ir.Return)
        ]
        wanted = state.locals.get(internals.RESULT)
        self.first_seeds = {variable.name: wanted for variable in self.returned if wanted}
        self.seeds = dict(self.first_seeds)  # the types that variables begin a round with

    def run(self) -> Any:
        if self.code.generator_info:  # which may list a `yield` that has since been pruned
            PostProcessor(self.code).run()
        for _ in range(MOST_ROUNDS):
            self.state.typingctx.refresh()
            self.code._definitions = build_definitions(self.code.blocks)
            self.round = self.repairs.round = now = _Round(
                self.state, self.merged | self.seeds, self.results
            )
            about = self.state.targetctx.target, now, self.code.func_id, self.state.args
            with self.state.typingctx.callstack.register(*about):
                waiting = now.settle(patient=True)
                if self._widen() or self._merge() or self._mend(early=False) or self._fill_empty():
                    continue
                if waiting:
                    now.settle(patient=False)
                    if self._widen() or self._merge() or self._mend(True) or self._fill_empty():
                        continue
                if self._ask_for_wider() or not now.failed and self._drop_dead():
                    continue
                for line, error in now.failed[:1]:
                    raise errors.TypingError(str(error), line.loc, highlighting=False)
                return now.unify()
        raise errors.TypingError(ENDLESS, self.code.loc)

    def _widen(self) -> bool:
        now, arguments = self.round, self.state.args
        known = {name: plain(v.type) for name, v in now.typevars.items() if v.defined}
        self.widener = widener = Widener(now.context, self.code, known, now.given)
        if not self.is_mend and any(map(self.repairs.as_record, widener.lines)):
            self.seeds, self.merged = dict(self.first_seeds), {}
            return True
        for line, error in now.failed:
            if isinstance(error, Widened):
                widener.pass_on(line, error)
        if results := [known[v.name] for v in self.returned if v.name in known]:
            for variable in self.returned:
                widener.grow(variable, now.context.unify_types(*results))
        widener.run()
        needed = [*map(plain, arguments)]
        for name, made in widener.made.items():
            if isinstance(made, ir.Arg):
                needed[made.index] = widener.deepened(needed[made.index], known.get(name))
        if any(depth(kind) > DEEPEST for kind in widener.grown.values()):
            raise errors.TypingError(ENDLESS, self.code.loc)
        if needed != [*map(plain, arguments)]:
            raise Widened(arguments, needed)
        new = {name: kind for name, kind in widener.grown.items() if self.seeds.get(name) != kind}
        self.seeds |= new
        if new:
            self.merged = {}
        return bool(new)

    def _merge(self) -> bool:
        """A type that came too late for some line is there from the start of the next round."""
        if not any("Cannot unify" in str(error) for _, error in self.round.failed):
            return False
        known, before = self.widener.known, self.merged
        phis = (name for name, made in self.widener.made.items() if is_a(made, "phi"))
        self.merged = {n: known[n] for n in phis if n in known and known[n].is_precise()}
        return self.merged != before

    def _fill_empty(self) -> bool:
        """Give a type to the lists and sets that nothing was seen to be put in."""
        empty = {
            name: type(kind)(UNSEEN)
            for name, kind in self.widener.known.items()
            if isinstance(kind, types.List | types.Set) and kind.dtype == types.undefined
        }
        self.seeds |= empty
        return bool(empty)

    def _ask_for_wider(self) -> bool:
        """Have calls return the types that their results turned out to need."""
        before, known = dict(self.results), self.widener.known
        for line in self.widener.lines:
            if not isinstance(line, ir.Assign) or not self.widener.is_unmet(line.target.name):
                continue
            if line.target.name in self.results or self.repairs.as_closure(line, _copied):
                self.results[line.target.name] = known[line.target.name]
        return self.results != before

    def _drop_dead(self) -> bool:
        return any([*map(self.repairs.drop, filter(self.round.is_dead, self.widener.lines))])

    def _mend(self, early: bool) -> bool:
        failed = [pair for pair in self.round.failed if not isinstance(pair[1], Widened)]
        due = [pair for pair in failed if self.round.is_early(pair[0]) == early]
        return not self.is_mend and any([*itertools.starmap(self.repairs.mend, due)])


@register_pass(mutates_CFG=True, analysis_only=False)
class _Infer(FunctionPass):
    _name = "rlcourse_infer"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.typemap, state.return_type, state.calltypes = _Inference(state).run()
        state.typing_errors = None
        refusals.check(state.func_ir, state.typemap, state.return_type)
        return True


class Untrusted(internals.Inlined):
    """Numba's passes, for a user's function."""

    added = ((internals.HeedAlarm, InlineClosureLikes),)
    replaced = {NopythonTypeInference: _Infer} | internals.CAREFUL


OPTIONS = INLINE | {"boundscheck": True, "pipeline_class": Untrusted}


def jit(function: Any) -> Any:
    """A dispatcher that compiles a function as a user's."""
    function.is_users = True
    return numba.njit(function, **OPTIONS)


@jit
def _copied(items: Any) -> Any:
    return [item for item in items]  # noqa: C416 (only so is the new list widened)
