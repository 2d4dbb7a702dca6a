"""A Markdown extension that typesets `$TeX$` and `$$TeX$$` as MathML, which needs no script."""

import html
import re

from latex2mathml.converter import convert
from markdown import Extension, Markdown
from markdown.postprocessors import Postprocessor
from pymdownx.arithmatex import ArithmatexExtension

# Arithmatex finds the formulas, keeps Markdown out of them, and leaves them in this form.
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
_UNKNOWN_COMMAND = re.compile(r"<mi>(\\[A-Za-z]+)</mi>")


def _typeset(formula: re.Match[str]) -> str:
    tag, tex = formula[1], html.unescape(formula[2])
    mathml = convert(tex, display="block" if tag == "div" else "inline")
    if unknown := _UNKNOWN_COMMAND.search(mathml):
        raise ValueError(f"{unknown[1]} is no TeX command that can be typeset, in: {tex.strip()}")
    return f'<{tag} class="formula">{mathml}</{tag}>'


class _Typesetter(Postprocessor):
    def run(self, text: str) -> str:
        return _FORMULA.sub(_typeset, text)


class Formulas(Extension):
    def extendMarkdown(self, md: Markdown) -> None:  # noqa: N802 - Markdown's name
        finder = ArithmatexExtension(
            generic=True, inline_syntax=["dollar"], block_syntax=["dollar"]
        )
        md.registerExtensions([finder], {})
        md.postprocessors.register(_Typesetter(md), "formulas", 0)
