"""Rewrite the pages that are stale, and delete those of APIs that are gone."""

import sys

from tools.apidocs.prose import ROOT, ContentError
from tools.apidocs.site import generate, leftovers


def main() -> int:
    only = "|".join(sys.argv[1:])
    try:
        files = generate(only)
    except ContentError as error:
        print(error, file=sys.stderr)
        return 1
    for name, text in files.items():
        path = ROOT / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"wrote {name}")
    for name in [] if only else leftovers(files):
        (ROOT / name).unlink()
        print(f"deleted {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
