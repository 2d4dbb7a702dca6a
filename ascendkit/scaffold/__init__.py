"""Makes a renamed copy of a sample, as the start of a new operator."""

import ast
import re
from pathlib import Path

import jinja2

from ascendkit import examples
from ascendkit.scaffold.renaming import Renaming

_EXCERPT_MARK = re.compile(r"^[ \t]*# --8<-- .*\n", re.MULTILINE)
_LINK_OUT_OF_FOLDER = re.compile(r"\[([^\]]+)\]\(\.\./[^)]*\)")


def samples() -> dict[str, Path]:
    """The folder of each sample, by name."""
    readmes = (readme for root in examples.__path__ for readme in Path(root).glob("*/README.md"))
    return {readme.parent.name: readme.parent for readme in sorted(readmes)}


def copy_of(folder: Path, name: str) -> dict[str, str]:
    """The text of each file of the copy. Raises ValueError if `name` cannot name it."""
    sources = {
        path.name: _without_marks(path.read_text("utf-8")) for path in sorted(folder.glob("*.py"))
    }
    renaming = Renaming(folder.name, name, sources)
    files = {renaming.prose(file): renaming.code(text) for file, text in sources.items()}
    readme = renaming.prose((folder / "README.md").read_text("utf-8"))
    files["README.md"] = _page(folder.name, name, files, readme)
    return files


def _without_marks(source: str) -> str:
    """Drop the comments by which the manual includes parts of a sample."""
    text = re.sub(r"\n{4,}", "\n\n\n", _EXCERPT_MARK.sub("", source))
    return text.rstrip() + "\n"


def _page(sample: str, name: str, files: dict[str, str], readme: str) -> str:
    trees = {file: ast.parse(text) for file, text in files.items()}
    functions = [node for node in trees[f"{name}.py"].body if isinstance(node, ast.FunctionDef)]
    operator = next((function for function in functions if function.name == name), None)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    return environment.get_template("page.md.jinja").render(
        sample=sample,
        name=name,
        description=_LINK_OUT_OF_FOLDER.sub(r"\1", readme.partition("\n")[2]).strip(),
        prototype=operator and _prototype(operator),
        summary=operator and " ".join((ast.get_docstring(operator) or "").split()),
        files={
            file: (ast.get_docstring(tree) or "Its tests.").partition("\n")[0]
            for file, tree in trees.items()
        },
    )


def _prototype(function: ast.FunctionDef) -> str:
    result = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    parameters = re.sub(r"(: [^=,]+)=", r"\1 = ", ast.unparse(function.args))
    return f"{function.name}({parameters}){result}"
