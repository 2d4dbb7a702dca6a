"""The built site, and a few pages of the tests' own with the site's theme, scripts and styles."""

import contextlib
import functools
import json
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def served(settings, folder):
    pytest.importorskip("mkdocs")
    build = [sys.executable, "-m", "mkdocs", "build", "--quiet", "-f", settings, "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    handler = functools.partial(QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with served(ROOT / "mkdocs.yml", tmp_path_factory.mktemp("site")) as address:
        yield address


@pytest.fixture(scope="module")
def small_site(browser, request, tmp_path_factory):
    """Has the test module's `PAGES`."""
    folder = tmp_path_factory.mktemp("small")
    shutil.copytree(ROOT / "docs" / "assets", folder / "docs" / "assets")
    pages = request.module.PAGES
    for name, text in pages.items():
        (folder / "docs" / name).write_text(text, encoding="utf-8")
    settings = {"INHERIT": str(ROOT / "mkdocs.yml"), "docs_dir": "docs", "nav": list(pages)}
    (folder / "mkdocs.yml").write_text(json.dumps(settings))
    with served(folder / "mkdocs.yml", folder / "site") as address:
        yield address
