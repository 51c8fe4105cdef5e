"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark.

The longest ones, which set ONLY_BY_NAME, run only when they are named.
"""

import importlib
import pkgutil
import sys
from pathlib import Path


def main(names):
    missed = 0
    for name in names or [found.name for found in pkgutil.iter_modules([Path(__file__).parent])]:
        module = importlib.import_module(f"benchmarks.{name}")
        if hasattr(module, "run") and (names or not getattr(module, "ONLY_BY_NAME", False)):
            print(f"\n## {name}\n\n| Figure | Value | Target | From |\n|---|--:|---|---|")
            for figure in module.run():
                print(figure, flush=True)
                missed += not figure.holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
