"""The project's files, seen the same way on every operating system."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from doclint.fs.gitignore import Ignored, ignore_file
from doclint.fs.patterns import matches, nfc

PAGE_SUFFIXES = (".md", ".markdown")
INDEX_NAMES = ("README.md", "index.md", "readme.md")
_NEVER_DOCS = frozenset({"node_modules", "__pycache__"})


def is_page(path: str) -> bool:
    return path.lower().endswith(PAGE_SUFFIXES)


def is_index(path: str) -> bool:
    return posixpath.basename(path) in INDEX_NAMES


def shown(path: str | Path) -> str:
    """A path as reports and messages give it: relative to the working folder."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # Windows has no relative path to another drive.
        return Path(path).as_posix()


def _join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


class FileTree:
    """Paths are relative to the root, with forward slashes. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._found: dict[str, str | None] = {".": "."}
        self.faults: dict[str, str] = {}
        """Symlinks and folders that the walk could not follow, each with the reason."""
        self.symlinks: set[str] = set()
        """Those that it did follow."""
        self._by_lower_name: dict[str, dict[str, list[str]]] = {}

    def listing(self, folder: str) -> dict[str, os.DirEntry[str]]:
        """A folder's entries by their composed names; empty if it is no folder."""
        if folder not in self._listings:
            self._listings[folder] = {}
            try:
                with os.scandir(os.path.join(self.root, folder)) as entries:
                    self._listings[folder] = {nfc(entry.name): entry for entry in entries}
            except PermissionError:
                self.faults[folder] = "permission denied"
            except (OSError, ValueError):
                pass
        return self._listings[folder]

    def find(self, path: str) -> str | None:
        """The path as the disk spells it. Case must agree, even where the disk ignores case."""
        if path not in self._found:
            folder, _, name = path.rpartition("/")
            parent = self.find(folder or ".") if path.count("/") < 200 else None
            found = None
            if parent and name == "..":
                found = _join(parent, name)
            elif parent and (entry := self.listing(parent).get(nfc(name))):
                found = _join(parent, entry.name)
            self._found[path] = found
        return self._found[path]

    def find_in_any_case(self, path: str) -> str | None:
        found = "."
        for name in path.split("/"):
            if found not in self._by_lower_name:
                names = self._by_lower_name[found] = {}
                for key, entry in self.listing(found).items():
                    names.setdefault(key.lower(), []).append(entry.name)
            same = self._by_lower_name[found].get(nfc(name).lower(), [])
            if name != ".." and len(same) != 1:
                return None
            found = _join(found, same[0] if same else name)
        return found

    def index_of(self, folder: str) -> str | None:
        """The page that a host shows for a folder."""
        listing = self.listing(folder)
        return next((_join(folder, name) for name in INDEX_NAMES if name in listing), None)

    def walk(self, folder: str, exclude: tuple[str, ...], *, gitignore: bool) -> Iterator[str]:
        """Every file below a folder, but for hidden or excluded ones and ignored pages."""
        ignored = Ignored(self.root)
        # An excluded folder may hold a file that a later pattern takes back.
        prunes = not any(pattern.startswith("!") for pattern in exclude)
        reals: tuple[str, ...] = (os.path.realpath(self.root / folder),)
        pending = [(folder, reals, ignored.files_above(folder) if gitignore else ())]
        while pending:
            folder, above, ignore_files = pending.pop()
            listing = self.listing(folder)
            if "pyvenv.cfg" in listing:
                continue
            if gitignore and ".gitignore" in listing:
                ignore_files += ignore_file(self.root / folder)
            for name, entry in listing.items():
                path = _join(folder, entry.name)
                if name.startswith(".") or name in _NEVER_DOCS:
                    continue
                fault = _symlink_fault(entry.path, above) if entry.is_symlink() else ""
                is_folder = not fault and entry.is_dir()
                if (prunes or not is_folder) and matches(path, exclude):
                    continue
                is_read = is_folder or fault or is_page(name)
                if is_read and ignored.has(path, ignore_files, is_folder=is_folder):
                    continue
                if fault:
                    self.faults[path] = fault
                    continue
                if entry.is_symlink():
                    self.symlinks.add(path)
                if is_folder:
                    real = os.path.join(above[-1], entry.name)
                    real = os.path.realpath(real) if entry.is_symlink() else real
                    pending.append((path, (*above, real), ignore_files))
                else:
                    yield path

    def relative(self, path: str | Path) -> str:
        """A path of the command line, relative to the root."""
        return Path(os.path.relpath(path, self.root)).as_posix()


def _symlink_fault(path: str, above: tuple[str, ...]) -> str:
    try:
        os.stat(path)
    except FileNotFoundError:
        return f"it is a symlink to '{os.readlink(path)}', which does not exist"
    except OSError as error:
        return f"it is a symlink that can't be followed: {error.strerror}"
    target = os.path.realpath(path)
    if any(Path(folder).is_relative_to(target) for folder in above):
        return "it is a symlink to a folder above it, which makes a loop"
    return ""


def is_within(path: str, folder: str) -> bool:
    if folder == ".":
        return not path.startswith("../")
    return path == folder or path.startswith(folder + "/")
