"""What may befall any number in an answer that is right on ordinary inputs, and where."""

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Hazard = Callable[[np.ndarray], np.ndarray]
PROBE = "_probe"
FLOATS, WHOLE = "f", "i"  # NumPy's letters for these kinds of number
PROBED = ast.Name, ast.BinOp, ast.Call, ast.Subscript
MOST_NOTED = 300  # values of one expression in one call


def _capped(x: np.ndarray, low: float = -np.inf, high: float = np.inf) -> np.ndarray:
    return np.clip(x, low, high).astype(x.dtype)


def _snapped(x: np.ndarray, to: float, within: float) -> np.ndarray:
    return np.where(np.abs(x - to) < within, to, x)


def _kept_from_0(x: np.ndarray, by: float) -> np.ndarray:
    return np.where(np.abs(x) < by, by, x)


def _rounded(x: np.ndarray, decimals: int) -> np.ndarray:
    return x.round(decimals)


def _shortened(x: np.ndarray, bits: int) -> np.ndarray:
    """Near ties become ties, as with `np.isclose`."""
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.round(fraction * 2**bits), exponent - bits)


def _wrapped(x: np.ndarray, at: int) -> np.ndarray:
    return np.fmod(x, at)


# Each ladder lists hazards of one sort, from the grossest to the subtlest.
LADDERS: dict[str, list[list[Hazard]]] = {
    FLOATS: [
        [partial(_capped, high=10.0**k) for k in (2, 4, 5, 6, 7)],
        [partial(_capped, low=-(10.0**k)) for k in (2, 4, 5, 6, 7)],
        [partial(_snapped, to=0, within=10.0**-k) for k in (2, 3, 4, 5, 6, 8)],
        [partial(_snapped, to=1, within=gap) for gap in (0.02, 0.002)],
        [partial(_kept_from_0, by=10.0**-k) for k in (3, 6, 8, 12)],
        [partial(_rounded, decimals=k) for k in (2, 3, 4, 6)],
        [partial(_shortened, bits=bits) for bits in (7, 10, 15)],
    ],
    WHOLE: [
        [partial(_wrapped, at=n) for n in (10, 64, 128, 256)],
        [partial(_capped, high=n) for n in (16, 99, 200)],
    ],
}


def probed(source: str, only: str | None = None, kinds: tuple[type, ...] = PROBED) -> str:
    """The cell with `_probe("x + y", x + y)` in place of each expression, or `only` of that one."""

    class Prober(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            if isinstance(node, ast.arguments | ast.JoinedStr):
                return node
            if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
                return node  # something is stored there
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                return node  # a method may change its owner
            text = ast.unparse(node) if isinstance(node, ast.expr) else ""
            self.generic_visit(node)
            if isinstance(node, ast.expr) and isinstance(node, kinds) and only in (None, text):
                return ast.Call(ast.Name(PROBE, ast.Load()), [ast.Constant(text), node], [])
            return node

    return ast.unparse(Prober().visit(ast.parse(source)))


def _numbers_in(value: Any) -> np.ndarray | None:
    if isinstance(value, float | int | np.number | np.ndarray):
        array = np.array(value)
        return array if array.dtype.kind in LADDERS else None
    return None


class Notes:
    """A probe that notes the numbers that each expression comes to."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        self.count = 0  # a measure of the call's work

    def __call__(self, text: str, value: Any) -> Any:
        self.count += 1
        if (array := _numbers_in(value)) is not None:
            seen = self._seen[text, array.dtype.kind]
            if len(seen) < MOST_NOTED:
                seen.append(array)
        return value

    def values(self) -> dict[tuple[str, str], np.ndarray]:
        """The distinct values of each expression, with floats and whole numbers apart."""
        return {key: np.unique(np.concatenate(seen, axis=None)) for key, seen in self._seen.items()}


def coarsely(x: np.ndarray) -> np.ndarray:
    """In single precision, and a few times less exact still."""
    return _shortened(x, bits=22).astype(np.float32)


def spoiling(kind: str, hazard: Hazard) -> Callable[[str, Any], Any]:
    """A probe by which the hazard befalls numbers of this kind."""

    def probe(text: str, value: Any) -> Any:
        if (array := _numbers_in(value)) is None or array.dtype.kind != kind:
            return value
        spoiled = hazard(array)
        return spoiled[()] if (spoiled != array).any() else value

    return probe
