"""The API reference's examples run, and show what they say."""

import doctest

import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlcourse as rl
from rlcourse.teach.publish.site.reference import EXAMPLES, SHAPES, public_names


@pytest.mark.parametrize("name", {example: name for name, example in EXAMPLES.items()}.values())
def test_example(name):
    given = {"np": np, "rl": rl, "rng": rl.generator()}
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], given, name, None, 0)
    report = []
    failed, tried = doctest.DocTestRunner().run(example, out=report.append)
    plt.close("all")
    assert tried and not failed, "".join(report)


def test_every_public_name_has_an_example_that_uses_it():
    """Add one to rlcourse/teach/publish/site/examples.txt."""
    assert set(EXAMPLES) == set(public_names())
    assert set(SHAPES) - {"arguments"} <= set(public_names())
    assert [name for name, example in EXAMPLES.items() if f"rl.{name}" not in example] == []
