"""The samples, importable as `ascendkit.examples.NAME.NAME`."""

from pathlib import Path

# A wheel holds the samples in this folder; a checkout keeps them at its top level.
if not Path(__file__).with_name("add").is_dir():
    __path__.append(str(Path(__file__).parents[2] / "examples"))
