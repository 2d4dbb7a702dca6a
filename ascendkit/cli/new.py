"""`ascendkit new`."""

import argparse
import os
from pathlib import Path

from ascendkit.cli.errors import UsageError
from ascendkit.scaffold import copy_of, languages_of, samples


def execute(options: argparse.Namespace) -> int:
    known = samples()
    if options.sample not in known:
        raise UsageError(f"no sample named {options.sample!r}; there are {', '.join(known)}")
    languages = languages_of(options.sample)
    language = options.language or next(iter(languages))
    if language not in languages:
        others = ", ".join(sample for sample in known if language in languages_of(sample))
        raise UsageError(f"{options.sample} has no {language} version; these have one: {others}")
    folder = Path(options.folder)
    name = options.name or Path(os.path.abspath(folder)).name.replace("-", "_").replace(" ", "_")
    try:
        files = copy_of(languages[language], name)
    except ValueError as error:
        raise UsageError(f"{error}: choose another with --name") from None
    if existing := [str(folder / file) for file in files if os.path.lexists(folder / file)]:
        raise UsageError(f"nothing was written, so as not to overwrite {', '.join(existing)}")
    try:
        for parent in sorted({(folder / file).parent for file in files}):
            parent.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            with open(folder / file, "x", encoding="utf-8") as target:
                target.write(text)
            print(folder / file)
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return 0
