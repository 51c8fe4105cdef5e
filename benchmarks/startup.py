"""How long a new process takes, beside importing NumPy and Shapely."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import ratio


def process(*args):
    return lambda: subprocess.run(args, check=True, capture_output=True)


def run():
    floor = process(sys.executable, "-c", "import numpy, shapely")
    for name, work in {
        "`trodden --help`": process(Path(sys.executable).with_name("trodden"), "--help"),
        "`import trodden`": process(sys.executable, "-c", "import trodden"),
    }.items():
        yield ratio(f"{name} / `import numpy, shapely`", work, floor, ("<=", 2), rounds=11)
