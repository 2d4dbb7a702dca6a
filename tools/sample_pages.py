"""Writes the pages that publish each sample's source: `python -m tools.sample_pages`.

The pages include the files, so they need writing again only when a file is added or renamed, or a
sample starts to use another block.
"""

from collections.abc import Iterator
from pathlib import Path

from ascendkit import blocks
from ascendkit.scaffold import languages_of, samples, sources_in
from ascendkit.scaffold.bundling import file_of, modules_used

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "source"
PRACTICE_PAGES = {
    "add": "add_tiling",
    "matmul_ibshare": "ibshare",
    "matmul_leakyrelu": "fused_matmul",
    "solve": "getrf",
    "spmm": "sparse",
}
"""Where a sample's page is not named after it."""
_NOTICE = "<!-- Written by `python -m tools.sample_pages`. -->"


def _listing(path: Path) -> Iterator[str]:
    name = path.resolve().relative_to(ROOT.resolve()).as_posix()
    language = "python" if path.suffix == ".py" else "cpp"
    yield f"## {path.name}"
    yield f'```{language} title="{name}"\n--8<-- "{name}"\n```'


def _link_to(module: str) -> str:
    path = file_of(module)
    if path.parent.name in samples():
        return f"[`{path.stem}`]({path.stem}.md)"
    return f"[`{path.name}`](blocks.md#{path.stem}py)"


def _sample_page(sample: str) -> Iterator[str]:
    languages = languages_of(sample)
    page = PRACTICE_PAGES.get(sample, sample)
    yield f"# Source of {sample}"
    yield f"[Its practice page](../operator_practice/{page}.md) explains this code. To copy it:"
    options = ["", *(f" --language {language}" for language in list(languages)[1:])]
    yield "\n".join(["```sh", *(f"ascendkit new {sample} DIR{each}" for each in options), "```"])
    files = {
        folder / file: text
        for folder in languages.values()
        for file, text in sources_in(folder).items()
    }
    if used := modules_used({p.name: text for p, text in files.items() if p.suffix == ".py"}):
        yield f"The copy also holds the code that it shares: {', '.join(map(_link_to, used))}."
    for path in files:
        yield from _listing(path)


def _blocks_page() -> Iterator[str]:
    yield "# Source of the blocks"
    yield (
        "These modules of `ascendkit.blocks` hold the kernel code that "
        "[the samples](../operator_practice/index.md) share. A copy of a sample gets its own copy "
        "of those that it uses."
    )
    for path in sorted(Path(blocks.__file__).parent.glob("[a-z]*.py")):
        yield from _listing(path)


def pages() -> dict[Path, str]:
    parts = {sample: _sample_page(sample) for sample in samples()} | {"blocks": _blocks_page()}
    return {
        FOLDER / f"{name}.md": "\n\n".join([*page, _NOTICE]) + "\n" for name, page in parts.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
