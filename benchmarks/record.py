"""The recorded run, which later runs are held to and which the manual's charts are drawn from."""

import json
from dataclasses import asdict
from pathlib import Path

from benchmarks.harness import Figure

FOLDER = Path(__file__).with_name("recorded")


def names():
    return sorted(path.stem for path in FOLDER.glob("*.jsonl"))


def load(name):
    path = FOLDER / f"{name}.jsonl"
    return [Figure(**json.loads(row)) for row in path.open()] if path.exists() else []


def save(name, figures):
    rows = (asdict(figure) | {"value": float(f"{figure.value:.5g}")} for figure in figures)
    text = "".join(json.dumps(row, ensure_ascii=False, default=float) + "\n" for row in rows)
    (FOLDER / f"{name}.jsonl").write_text(text)


def regressions(figures, recorded):
    """Rows of one name, such as those that begin with "...", are paired in their order."""
    values = {}
    for figure in recorded:
        values.setdefault(figure.name, []).append(figure.value)
    return [f for f in figures if f.has_regressed_from((values.get(f.name) or [None]).pop(0))]
