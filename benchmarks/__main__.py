"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark.

The longest ones, which set ONLY_BY_NAME, run only when they are named.
"""

import importlib
import multiprocessing
import pkgutil
import sys
from pathlib import Path


def report(name, named):
    module, missed = importlib.import_module(f"benchmarks.{name}"), False
    if hasattr(module, "run") and (named or not getattr(module, "ONLY_BY_NAME", False)):
        print(f"\n## {name}\n\n| Figure | Value | Target | From |\n|---|--:|---|---|")
        for figure in module.run():
            print(figure, flush=True)
            missed |= not figure.holds
    sys.exit(missed)


def main(names):
    failed = False
    for name in names or [found.name for found in pkgutil.iter_modules([Path(__file__).parent])]:
        # A process for each, since a child's peak memory counts what its parent held.
        process = multiprocessing.get_context("fork").Process(target=report, args=(name, names))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
