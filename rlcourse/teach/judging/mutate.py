"""Mechanical slips in a function: operators, names, indices, constants and statements."""

import ast
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlcourse.teach.judging.shortcuts import capped_loops, shortcuts

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Eq: [ast.NotEq, ast.GtE],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
METHODS = {
    "max": ["min", "mean", "argmax"],
    "min": ["max"],
    "argmax": ["argmin"],
    "sum": ["mean", "max"],
    "mean": ["sum", "max"],
    "maximum": ["minimum"],
    "zeros": ["ones"],
    "ones": ["zeros"],
    "floor": ["ceil", "round"],
    "abs": ["array"],
    "random": ["normal"],
}
# Names that are easily written for each other. A name also stands in for its namesakes, as `s2`
# for `s` and `v_next` for `v`, and a keyword parameter for the other keyword parameters.
CONFUSED = [
    {"terminated", "truncated", "done"},
    {"s", "a"},
    {"policy", "target", "behaviour", "online"},
    {"mine", "other"},
    {"r", "delta"},
    {"x", "z"},
    {"t", "k"},
    {"v", "u", "new"},
    {"low", "high"},
]


class Mutant(NamedTuple):
    """A changed answer cell, and its change as old and new text."""

    source: str
    change: str


def mutants(source: str, function: str, with_shortcuts: bool = False) -> list[Mutant]:
    """Every distinct version of the cell with one slip in `function`."""
    tree = ast.parse(source)
    [top] = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == function]
    original, names = ast.unparse(tree), _rival_names(top)
    found: dict[str, str] = {}

    def note(old: Any, new: Any) -> None:
        change = " -> ".join(_brief(nodes) for nodes in (old, new))
        found.setdefault(ast.unparse(ast.fix_missing_locations(tree)), change)

    for parent in list(ast.walk(top)):
        for field, value in ast.iter_fields(parent):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                capped = capped_loops(value) if with_shortcuts else ()
                for start, stop, new in (*_rearranged(value), *capped):
                    setattr(parent, field, [*value[:start], *new, *value[stop:]] or [ast.Pass()])
                    note(value[start:stop], new)
            elif parent is not top:
                for place, node in enumerate(value if isinstance(value, list) else [value]):
                    if isinstance(parent, ast.Expr) and isinstance(node, ast.Constant):
                        continue  # a docstring
                    old = copy.copy(parent)
                    quick = shortcuts(node) if with_shortcuts else ()
                    for other in (*_altered(node, names), *quick):
                        if isinstance(value, list):
                            setattr(parent, field, [*value[:place], other, *value[place + 1 :]])
                        else:
                            setattr(parent, field, other)
                        note([old], [parent])
                    setattr(parent, field, value)
            setattr(parent, field, value)
    found.pop(original, None)
    return [Mutant(text, change) for text, change in found.items() if _compiles(text)]


def _brief(nodes: list[ast.AST]) -> str:
    return "; ".join(ast.unparse(node).split("\n")[0] for node in nodes) or "(nothing)"


def _compiles(source: str) -> bool:
    try:
        compile(source, "<mutant>", "exec")
    except SyntaxError:
        return False
    return True


def _rival_names(function: ast.FunctionDef) -> dict[str, list[str]]:
    keywords = {argument.arg for argument in function.args.kwonlyargs} - {"rng"}
    local = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    local |= {
        node.id
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }

    def stem(name: str) -> str:
        return name.split("_")[0].rstrip("0123456789") or name

    def alike(a: str, b: str) -> bool:
        return stem(a) == stem(b) or any({a, b} <= group for group in [keywords, *CONFUSED])

    return {a: sorted(b for b in local if a != b and alike(a, b)) for a in local}


def _altered(node: Any, names: dict[str, list[str]]) -> Iterator[ast.AST]:
    """What might have been written in place of an operator or an expression."""
    yield from (other() for other in OPERATORS.get(type(node), []))
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            yield from (ast.Name(other, ast.Load()) for other in names.get(name, []))
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            others = (value + 1, value - 1) if isinstance(value, int) else (value + 1, value / 2)
            yield from map(ast.Constant, others)
        case ast.Attribute(value=owner, attr="T"):
            yield owner
        case ast.Attribute(value=owner, attr=name):
            yield from (ast.Attribute(owner, other, ast.Load()) for other in METHODS.get(name, []))
        case ast.BinOp(left=left, op=operator, right=right):
            yield from (left, right)
            if not isinstance(operator, ast.Add | ast.Mult):
                yield ast.BinOp(right, operator, left)
        case ast.BoolOp(values=values):
            yield from values
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield from (body, orelse, ast.IfExp(test, orelse, body))
        case ast.Tuple(elts=[first, second], ctx=context):
            yield ast.Tuple([second, first], context)
        case ast.Subscript(value=owner, slice=ast.Name() as index, ctx=context):
            yield ast.Subscript(owner, ast.BinOp(index, ast.Sub(), ast.Constant(1)), context)
        case ast.Call(func=ast.Name(id="range"), args=[*rest, last]) if len(rest) < 2:
            for shift in (ast.Add(), ast.Sub()):
                yield ast.Call(node.func, [*rest, ast.BinOp(last, shift, ast.Constant(1))], [])
        case ast.Call(func=called, args=args, keywords=[_, *_] as keywords):
            yield ast.Call(called, args, keywords[1:])


def _rearranged(block: list[ast.stmt]) -> Iterator[tuple[int, int, list[ast.stmt]]]:
    """Stretches of a block, each with what takes its place: dropped, swapped or re-indented."""

    def with_body(statement: Any, body: list[ast.stmt]) -> ast.stmt:
        other = copy.copy(statement)
        other.body = body
        return other

    nests = ast.For | ast.While | ast.If
    for k, statement in enumerate(block):
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        yield k, k + 1, []
        if isinstance(statement, ast.AugAssign):
            yield k, k + 1, [ast.Assign([statement.target], statement.value, lineno=0)]
        if isinstance(statement, nests) and len(statement.body) > 1:
            first, *middle, last = statement.body
            yield k, k + 1, [with_body(statement, [first, *middle]), last]
            yield k, k + 1, [first, with_body(statement, [*middle, last])]
        for following in block[k + 1 : k + 2]:
            yield k, k + 2, [following, statement]
            if isinstance(statement, nests):
                yield k, k + 2, [with_body(statement, [*statement.body, following])]
            if isinstance(following, nests):
                yield k, k + 2, [with_body(following, [statement, *following.body])]
