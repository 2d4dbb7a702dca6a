"""Reading text as editors save it, and writing it back without losing a byte."""

import codecs
import contextlib
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Encoding(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""


UTF8 = Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    """Decode UTF-8, UTF-16 or UTF-32. Raises UnicodeDecodeError for anything else."""
    encoding = next(
        (Encoding(codec, mark) for mark, codec in _MARKS if data.startswith(mark)), None
    )
    if encoding is None:
        # Markdown starts with ASCII nearly always, which gives unmarked UTF-16 away.
        zero = data.find(b"\0", 0, 2)
        encoding = UTF8 if zero < 0 else Encoding(("utf-16-be", "utf-16-le")[zero])
    return data[len(encoding.mark) :].decode(encoding.codec), encoding


def read_text(path: Path) -> tuple[str, Encoding]:
    """A file's text, line ends untouched, and how to write it back."""
    return decode(path.read_bytes())


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only CR and LF end a line."""
    return _LINE.findall(text)


def is_writable(path: Path) -> bool:
    """Whether an existing file may be changed, and replaced in its folder."""
    target = Path(os.path.realpath(path))
    return os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)


def _write_like(scratch: Path, target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch.write_bytes(data)
    if target.exists():
        status = target.stat()
        scratch.chmod(status.st_mode)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # It takes root, as in a container.
                os.chown(scratch, status.st_uid, status.st_gid)


def write_all(files: Mapping[Path, bytes]) -> None:
    """Replace files through any symlink, keeping their permissions and owners.

    None is replaced until all are written, so a full disk leaves them as they were.
    """
    staged: dict[Path, tuple[Path, Path]] = {}
    try:
        for number, (path, data) in enumerate(files.items()):
            if path.exists() and not path.is_file():
                path.write_bytes(data)  # A pipe or a device must not be replaced by a file.
                continue
            target = Path(os.path.realpath(path))
            staged[path] = target.with_name(f".doclint-{os.getpid()}-{number}.tmp"), target
            _write_like(*staged[path], data)
        for path in staged:
            scratch, target = staged[path]
            scratch.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for scratch, _ in staged.values():
            with contextlib.suppress(OSError):
                scratch.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    write_all({path: data})


def write_text(path: Path, text: str, encoding: Encoding = UTF8) -> None:
    write_bytes(path, encoding.mark + text.encode(encoding.codec))
