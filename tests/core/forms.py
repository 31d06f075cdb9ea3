"""Runs an algorithm in either of its two forms."""

import pytest

both_forms = pytest.mark.parametrize(
    "form", [lambda f: f, lambda f: f.uncompiled], ids=["compiled", "uncompiled"]
)
