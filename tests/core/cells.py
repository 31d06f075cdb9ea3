"""Runs code as a notebook's cell would."""

import itertools
import linecache

import numpy as np

import rlcourse as rl

_numbers = itertools.count()


def run_cell(source, namespace=None):
    """The namespace after the code has run. Its source can be looked up, as in IPython."""
    name = f"<cell-{next(_numbers)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    namespace = {"np": np, "rl": rl, "__name__": "__main__"} if namespace is None else namespace
    exec(compile(source, name, "exec"), namespace)
    return namespace
