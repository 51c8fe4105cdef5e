"""Real data and its scorers, which live in `shared` beside the checkout and may be absent."""

import importlib.util
import sys
from functools import cache
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"

needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is absent")


@cache
def scorer(name):
    """The module `shared/score/NAME.py`."""
    spec = importlib.util.spec_from_file_location(f"score_{name}", SHARED / "score" / f"{name}.py")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
