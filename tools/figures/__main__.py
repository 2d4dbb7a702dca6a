"""Redraws the docs' figures: `python -m tools.figures [NAME...]`."""

import sys
from importlib import import_module
from pathlib import Path

for name in sys.argv[1:] or sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py")):
    if draw := getattr(import_module(f"tools.figures.{name}"), "main", None):
        print(name)
        draw()
