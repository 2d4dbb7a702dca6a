"""Lets each sample's test import the sample beside it, as it can in a copy of the folder."""

import sys
from pathlib import Path

sys.path.extend(str(readme.parent) for readme in Path(__file__).parent.glob("*/**/README.md"))
