"""Rewrite the pages that are stale, and delete those of APIs that are gone."""

import sys

from tools.apidocs.prose import ROOT, ContentError
from tools.apidocs.site import generate, leftovers


def write(name: str, text: str) -> None:
    path = ROOT / name
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
        print(f"wrote {name}")


def main() -> int:
    only = "|".join(sys.argv[1:])
    names = []
    try:
        for name, text in generate(only):
            write(name, text)
            names.append(name)
    except ContentError as error:
        print(error, file=sys.stderr)
        return 1
    for name in [] if only else leftovers(names):
        (ROOT / name).unlink()
        print(f"deleted {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
