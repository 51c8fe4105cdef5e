"""The package's names, each in an interpreter that has imported nothing else of it."""

import subprocess
import sys

import pytest

import trodden

HEAVY = {"fastapi", "starlette", "uvicorn", "sqlalchemy", "psycopg", "scipy", "sklearn"}


@pytest.mark.parametrize("name", trodden.__all__)
def test_a_public_name_works_and_loads_no_web_stack_scipy_or_scikit_learn(name):
    code = f"import sys, trodden; trodden.{name}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert HEAVY.isdisjoint(loaded)
