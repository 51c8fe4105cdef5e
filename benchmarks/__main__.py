"""Prints a Markdown table for each benchmark, and fails if a figure has regressed.

The longest benchmarks, which set ONLY_BY_NAME, run only when they are named.
"""

import argparse
import importlib
import multiprocessing
import pkgutil
import sys
from pathlib import Path

from benchmarks import record
from benchmarks.harness import HEADER


def report(name, options):
    module = importlib.import_module(f"benchmarks.{name}")
    if not hasattr(module, "run") or (getattr(module, "ONLY_BY_NAME", False) and not options.names):
        return
    print(f"\n## {name}\n\n{HEADER}")
    figures = []
    for figure in module.run():
        print(figure, flush=True)
        figures.append(figure)
    if options.record:
        record.save(name, figures)
    elif regressed := record.regressions(figures, record.load(name)):
        sys.exit("".join(f"\nRegressed: {figure.name}" for figure in regressed))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--record", action="store_true", help="hold later runs to this one")
    options, failed = parser.parse_args(), False
    every_name = [found.name for found in pkgutil.iter_modules([Path(__file__).parent])]
    for name in options.names or every_name:
        # A process for each, since a child's peak memory counts what its parent held.
        process = multiprocessing.get_context("fork").Process(target=report, args=(name, options))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
