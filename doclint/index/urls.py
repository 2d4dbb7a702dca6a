"""What the URL of a link names in the project."""

import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from doclint.config.schema import Config
from doclint.fs.patterns import nfc

# A scheme, another host, or a template that only the site's build can fill in.
_NOT_A_PATH = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:|//|.*\{[{%]")
# From blob/BRANCH/, two steps up lead to the other pages of a repository on its host.
_ON_THE_HOST = re.compile(
    r"\.\./\.\./(?:-|actions|archive|blob|branches|commits?|compare|discussions|fork|graphs"
    r"|issues|labels|merge_requests|milestones?|network|projects|pulls?|pulse|raw|releases"
    r"|security|stargazers|tags|tree|wikis?)(?:/|$)"
)
_UNSAFE = frozenset(" %#?()<>\"'|&\\\n\t`[]:")


def is_ignored(url: str, config: Config) -> bool:
    return any(fnmatchcase(url, pattern) for pattern in config.ignore_links)


def repository_prefix(url: str, config: Config) -> str:
    """The start of the URL that stands for the project's root, if it has one."""
    return next(filter(url.startswith, config.repository_urls), "")


def destination(url: str, source: str, config: Config) -> tuple[str, str]:
    """The path and fragment that a URL names, or no path if it is not doclint's to check."""
    if is_ignored(url, config):
        return "", ""
    if prefix := repository_prefix(url, config):
        url = "/" + url[len(prefix) :].lstrip("/")
    elif _NOT_A_PATH.match(url):
        return "", ""
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    path = unquote(path)
    if path.startswith("/"):
        target = posixpath.normpath(path.lstrip("/"))
    elif path:
        target = posixpath.normpath(f"{posixpath.dirname(source) or '.'}/{path}")
    else:
        target = source
    if target.startswith("..") and _ON_THE_HOST.match(target):
        return "", ""
    return target, "" if "plain=1" in query else nfc(unquote(fragment).partition(":~:")[0])


def escaped(text: str) -> str:
    """A path or a fragment, safe inside a Markdown link, a table cell or an HTML attribute."""
    return "".join(f"%{ord(c):02X}" if c in _UNSAFE else c for c in text)


def relative_url(source: str, target: str, fragment: str = "") -> str:
    """How the page `source` should spell a link to `target`."""
    here, there = source.split("/")[:-1], target.split("/")
    while here and len(there) > 1 and here[0] == there[0]:
        del here[0], there[0]
    path = escaped("/".join([".."] * len(here) + there))
    return f"{path}#{escaped(fragment)}" if fragment else path
