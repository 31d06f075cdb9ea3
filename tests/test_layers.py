"""The shape of the package: which way imports point, and one class to a name."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter
from pathlib import Path

import rlcourse

PACKAGE = Path(rlcourse.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_bytes())
    )
    for path in PACKAGE.rglob("*.py")
}
# Each may import only itself and those after it.
LAYERS = ["publish", "term", "lms", "grading", "hidden", "judging", "gradebook"]
LAYERS += ["links", "course", "files"]


def imports_of(module):
    """Imports inside functions count too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in TREES else node.module for name in names}
    return found & TREES.keys() - {module}


def layer(module):
    parts = module.split(".")
    return LAYERS.index(parts[2]) if parts[1:2] == ["teach"] and parts[2:] else len(LAYERS)


def test_imports_point_down():
    for module in TREES.keys() - {"rlcourse.cli", "rlcourse.__main__"}:
        for imported in imports_of(module):
            assert layer(imported) >= layer(module), f"{module} imports {imported}"
            assert imported != "rlcourse.cli", module


def test_there_is_no_import_cycle():
    order = graphlib.TopologicalSorter({module: imports_of(module) for module in TREES})
    assert len([*order.static_order()]) == len(TREES)


def test_one_class_to_a_name():
    tops = [node for tree in TREES.values() for node in tree.body]
    names = Counter(node.name for node in tops if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_checking_an_answer_loads_neither_nbgrader_nor_numba():
    program = "import sys, rlcourse.checks; print({'nbgrader', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
