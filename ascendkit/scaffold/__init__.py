"""Makes a renamed copy of a sample, as the start of a new operator."""

import ast
import re
from itertools import takewhile
from pathlib import Path

import jinja2

from ascendkit import examples
from ascendkit.scaffold.bundling import bundled
from ascendkit.scaffold.renaming import Renaming

_SOURCES = ("*.asc", "*.h", "op_kernel/*.cpp", "op_kernel/*.h", "*.py")
_TWIN = "cpp"
"""The folder in which a Python sample keeps its C++ twin."""
_EXCERPT_MARK = re.compile(r"^[ \t]*(?:#|//) --8<-- .*\n", re.MULTILINE)
_LINK_OUT_OF_FOLDER = re.compile(r"\[([^\]]+)\]\(\.\./[^)]*\)")


def samples() -> dict[str, Path]:
    """The folder of each sample, by name."""
    readmes = (readme for root in examples.__path__ for readme in Path(root).glob("*/README.md"))
    return {readme.parent.name: readme.parent for readme in sorted(readmes)}


def languages_of(sample: str) -> dict[str, Path]:
    """The folder of the sample in each language that it is written in, the default first."""
    folder = samples()[sample]
    if (folder / _TWIN).is_dir():
        return {"python": folder, "cpp": folder / _TWIN}
    is_python = all(file.endswith(".py") for file in sources_in(folder))
    return {"python" if is_python else "cpp": folder}


def sources_in(folder: Path) -> dict[str, str]:
    """The text of each source file of a sample, by its path within the folder."""
    paths = (path for pattern in _SOURCES for path in sorted(folder.glob(pattern)))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}


def copy_of(folder: Path, name: str) -> dict[str, str]:
    """The text of each file of the copy. Raises ValueError if `name` cannot name it."""
    sample = folder.parent.name if folder.name == _TWIN else folder.name

    def alone(text: str) -> str:
        """A C++ twin's driver has a suffix that a copy has no need of."""
        return text.replace(f"{sample}_{_TWIN}", sample)

    sources = {alone(file): alone(text) for file, text in sources_in(folder).items()}
    renaming = Renaming(sample, name, sources)
    files = {renaming.prose(file): renaming.code(file, text) for file, text in sources.items()}
    python = {file: text for file, text in files.items() if file.endswith(".py")}
    files |= bundled(python, f"{name}_blocks")
    files = {file: _without_marks(file, text) for file, text in files.items()}
    readme = renaming.prose(alone((folder / "README.md").read_text("utf-8")))
    files["README.md"] = _page(sample, name, files, readme)
    return files


def _summary_of(file: str, source: str) -> str:
    """The first sentence of the docstring or comment that a source file opens with."""
    if file.endswith(".py"):
        text = ast.get_docstring(ast.parse(source)) or "Its tests."
    else:
        comment = takewhile(lambda line: line.startswith("//"), source.splitlines())
        text = " ".join(line.removeprefix("//") for line in comment)
    return re.split(r"(?<=\.) ", " ".join(text.split()))[0]


def _without_marks(file: str, source: str) -> str:
    """Drop the comments by which the manual includes parts of a sample."""
    gap = "\n\n\n" if file.endswith(".py") else "\n\n"
    text = re.sub(rf"{gap}\n+", gap, _EXCERPT_MARK.sub("", source))
    return text.rstrip() + "\n"


def _page(sample: str, name: str, files: dict[str, str], readme: str) -> str:
    module = ast.parse(files[f"{name}.py"])
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    operator = next((function for function in functions if function.name == name), None)
    description = _LINK_OUT_OF_FOLDER.sub(r"\1", readme.partition("\n")[2])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    return environment.get_template("page.md.jinja").render(
        sample=sample,
        name=name,
        description=description.replace("`ascendkit.blocks.", "`blocks.").strip(),
        prototype=operator and _prototype(operator),
        summary=operator and " ".join((ast.get_docstring(operator) or "").split()),
        files={file: _summary_of(file, text) for file, text in files.items()},
        is_python=all(file.endswith(".py") for file in files),
    )


def _prototype(function: ast.FunctionDef) -> str:
    result = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    parameters = re.sub(r"(: [^=,]+)=", r"\1 = ", ast.unparse(function.args))
    return f"{function.name}({parameters}){result}"
