"""Shortcuts in a function that are right on ordinary inputs: caps, guards and rounding."""

import ast
from collections.abc import Iterator
from typing import Any

# What may become of a calculated value `x`, and of the operands of two operators.
OF_A_VALUE = ["np.clip(x, -1000, 1000)", "np.round(x, 2)", "x * (np.abs(x) > 0.01)"]
OF_A_DIVISION = ["x / (y + 1e-3)"]
OF_AN_EQUATION = ["np.isclose(x, y, atol=0.001)"]
OF_A_MAXIMUM = ["np.maximum(x, -9999)"]
OF_A_FACTOR = ["(x or 0.5) * y", "min(x, 0.99) * y"]
OF_A_RANGE = ["x[:200]"]
PASSES = 100, 200  # after which a `while` loop gives up
RATES = {"alpha", "beta", "gamma", "lam", "epsilon"}


def shortcuts(node: Any) -> Iterator[ast.AST]:
    """What might have been written in place of an expression, to be quick or to be safe."""
    match node:
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            yield from _filled(OF_A_DIVISION, x=left, y=right)
        case ast.BinOp(left=ast.Name(id=name) as left, op=ast.Mult(), right=right) if name in RATES:
            yield from _filled(OF_A_FACTOR, x=left, y=right)
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.MatMult()):
            yield from _filled(OF_A_VALUE, x=node)
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            yield from _filled(OF_AN_EQUATION, x=left, y=right)
        case ast.Call(func=ast.Attribute(attr="max")):
            yield from _filled(OF_A_MAXIMUM, x=node)
        case ast.Call(func=ast.Name(id="range")):
            yield from _filled(OF_A_RANGE, x=node)


def capped_loops(block: list[Any]) -> Iterator[tuple[int, int, list[Any]]]:
    """The start and end of each `while` loop among these statements, and one that may give up."""
    for k, node in enumerate(block):
        for passes in PASSES if isinstance(node, ast.While) else ():
            text = f"for _ in range({passes}):\n if not ({ast.unparse(node.test)}): break"
            loop: Any = ast.parse(text).body[0]
            loop.body += node.body
            yield k, k + 1, [loop]


def _filled(patterns: list[str], **parts: ast.expr) -> Iterator[ast.AST]:
    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    return (Filler().visit(ast.parse(pattern, mode="eval").body) for pattern in patterns)
