"""Draws the two runs of "A first profile", by running the script on that page."""

import re
import runpy
import sys
import tempfile
from pathlib import Path
from textwrap import dedent
from unittest.mock import patch

import ascendkit
from tools.figures.svg import ASSETS
from tools.figures.timeline import draw_timeline

_PAGE = ASSETS.parent / "getting_started/first_profile.md"
_SCRIPT = re.compile(r'(?s)title="speed.py"}\n(.*?) *```')


def drawings() -> dict[str, str]:
    (source,) = _SCRIPT.findall(_PAGE.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder, ascendkit.Device(profile=True) as device:
        script = Path(folder, "speed.py")
        script.write_text(dedent(source), encoding="utf-8")
        for buffers in ("1", "2"):
            with patch.object(sys, "argv", [script.name, buffers]):
                runpy.run_path(str(script))
    one, two = device.launches
    window = (0, one.time_us)
    return {
        "first_profile_before.svg": draw_timeline({"One buffer": one}, window_us=window),
        "first_profile_after.svg": draw_timeline({"Two buffers": two}, window_us=window),
    }


def main() -> None:
    for name, drawing in drawings().items():
        (ASSETS / name).write_text(drawing, encoding="utf-8")
