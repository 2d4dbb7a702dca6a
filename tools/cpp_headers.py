"""Write the generated C++ headers to build/headers, where doclint compares the pages with them.

python -m tools.cpp_headers
"""

import shutil
from pathlib import Path

from ascendkit.cpp.headers import generate
from ascendkit.hardware.architectures import ARCHITECTURES

FOLDER = Path(__file__).parent.parent / "build" / "headers"


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    for architecture in ARCHITECTURES:
        for name, text in generate(architecture.name).items():
            path = FOLDER / architecture.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
