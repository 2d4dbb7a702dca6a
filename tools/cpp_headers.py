"""Write the generated C++ headers to build/headers, where doclint compares the pages with them.

python -m tools.cpp_headers [--compile]
"""

import argparse
import shutil
from pathlib import Path

from ascendkit.cpp.building import check_headers
from ascendkit.cpp.headers import generate
from ascendkit.hardware.architectures import ARCHITECTURES

FOLDER = Path(__file__).parent.parent / "build" / "headers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true", help="also compile every header")
    if parser.parse_args().compile:
        check_headers()
    shutil.rmtree(FOLDER, ignore_errors=True)
    for architecture in ARCHITECTURES:
        for name, text in generate(architecture.name).items():
            path = FOLDER / architecture.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
