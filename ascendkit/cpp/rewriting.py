"""Turns preprocessed Ascend C into C++ for the host or for a core. No edit moves a line."""

import re
from collections import defaultdict

from ascendkit.cpp.kernels import (
    FUNCTION_QUALIFIERS,
    ON_REGISTERS,
    SPACES,
    VECTOR_FUNCTION,
    WORKSPACE,
    Function,
    device_functions,
    name_of,
    parameters_of,
)
from ascendkit.cpp.tokens import Tokens

_QUALIFIERS = {*FUNCTION_QUALIFIERS, *SPACES, WORKSPACE}
_QUALIFIER = re.compile(rf"\b(?:{'|'.join(_QUALIFIERS)})\b")
_LOOP_PRAGMA = re.compile(r"\s*#\s*pragma\s+(?:(?:no)?unroll|GCC unroll|clang loop)")
_KEPT = "__attribute__((used, retain))"
_TRIPS = "::ascendkit::Word ascendkitTrips = 0"
_COUNTED = f"if ({_TRIPS}; false) {{}} else "
_BYTE_FUNCTIONS = {f"{p}mem{n}" for p in ("", "__builtin_") for n in ("cpy", "move", "set")}
_BEFORE_A_CAST = ("return", "else", "do")


def rewrite(tokens: Tokens, *, for_core: bool) -> str:
    editor = _Editor(tokens)
    for at, text in enumerate(tokens.texts):
        if text == "<<<" and tokens[at - 1] != "operator":
            _launch(editor, at)
        elif text == "__mix__":
            editor.erase(at, tokens.partner(at + 1) if tokens[at + 1] == "(" else at)
        elif text in _QUALIFIERS:
            editor.replace(at, _KEPT if text == "__global__" else "")
    for function in device_functions(tokens):
        if function.body and tokens.partner(function.body) > function.body:
            (_for_core if for_core else _for_host)(editor, function)
    return editor.result()


class _Editor:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self._texts: dict[int, str] = {}
        self.before: defaultdict[int, str] = defaultdict(str)
        self.after: defaultdict[int, str] = defaultdict(str)

    def replace(self, at: int, text: str) -> None:
        self._texts[at] = text

    def erase(self, first: int, last: int) -> None:
        for at in range(first, last + 1):
            self.replace(at, "")
            self.before.pop(at, None)
            self.after.pop(at, None)

    def result(self) -> str:
        tokens, source = self.tokens, self.tokens.source
        edits = [(start, end, _QUALIFIER.sub("", source[start:end])) for start, end in tokens.ours]
        for pragma in tokens.pragmas:
            if _LOOP_PRAGMA.match(pragma.text):
                edits.append((pragma.start, pragma.start + len(pragma.text), ""))
        for at in {*self._texts, *self.before, *self.after} & set(range(len(tokens))):
            old, start, _ = tokens.all[at]
            new = self._texts.get(at, old)
            # Padding keeps the columns that the compiler's messages point at.
            new = new.ljust(len(old)) + "\n" * (old.count("\n") - new.count("\n"))
            edits.append((start, start + len(old), f"{self.before[at]}{new}{self.after[at]}"))
        pieces, done = [], 0
        for start, end, text in sorted(edits):
            pieces += [source[done:start], text]
            done = end
        return "".join([*pieces, source[done:]])


def _launch(editor: _Editor, opening: int) -> None:
    """`kernel<<<settings>>>(arguments)` becomes `kernel(arguments), Launch(settings)`."""
    tokens = editor.tokens
    for at in tokens.level(opening + 1):
        if tokens[at] in (";", "}", "<<<"):
            return
        if tokens.texts[at : at + 4] == [">", ">", ">", "("]:
            first, last = tokens.all[opening], tokens.all[at]
            between = tokens.source[first.start + len(first.text) : last.start]
            settings = " ".join(line for line in between.split("\n") if not line.startswith("#"))
            editor.erase(opening, at + 2)
            editor.after[tokens.partner(at + 3)] += f", ::ascendkit::Launch({settings})"
            return


def _for_host(editor: _Editor, function: Function) -> None:
    """The host keeps of a device function only what it may need while compiling."""
    tokens = editor.tokens
    if not function.specifiers.isdisjoint(("constexpr", "consteval", "auto", "__host__")):
        return
    editor.erase(function.body + 1, tokens.partner(function.body) - 1)
    if function.is_kernel:
        arguments = [f'"{name_of(tokens, function)}"']
        for number, parameter in enumerate(parameters_of(tokens, function)):
            name = parameter.name or f"ascendkitUnnamed{number}"
            editor.before[parameter.end] += "" if parameter.name else f" {name}"
            arguments.append(name + "..." * parameter.is_pack)
        editor.after[function.body] += f"::ascendkit::Stage({', '.join(arguments)});"


def _for_core(editor: _Editor, function: Function) -> None:
    tokens = editor.tokens
    for parameter in parameters_of(tokens, function):
        if parameter.is_workspace and parameter.name:
            setting = f"::AscendC::SetSysWorkspaceForce((uint8_t*){parameter.name});"
            editor.after[function.body] += setting
    if VECTOR_FUNCTION in function.specifiers:
        editor.after[function.body] += "::ascendkit::VectorScope ascendkitScope;"
    _announce_vector_loops(editor, function)
    _count_loops(editor, function.body)
    for at in range(function.body, tokens.partner(function.body)):
        if tokens[at] == "printf" and tokens[at + 1] == "(" and tokens[at - 1] not in (".", "->"):
            first = at
            while tokens[first - 1] == "::":
                first -= 1 + (tokens[first - 2] in ("AscendC", "std", "cce"))
            editor.erase(first, at)
            editor.replace(at, "::ascendkit::Print")
        elif tokens[at] in _BYTE_FUNCTIONS and tokens[at - 1] not in (".", "->"):
            editor.erase(at - 2 if tokens.texts[at - 2 : at] == ["std", "::"] else at, at)
            editor.replace(at, f"__tsan_{tokens[at].removeprefix('__builtin_')}")
        elif tokens[at] in SPACES:
            _on_core(editor, at)


def _announce_vector_loops(editor: _Editor, function: Function) -> None:
    """The Vector unit takes time to start a loop, so the model must see each start."""
    tokens = editor.tokens
    on_registers = not function.specifiers.isdisjoint(ON_REGISTERS)
    for at in range(function.body, tokens.partner(function.body)):
        on_registers |= tokens[at] == "VectorScope"  # From `__VEC_SCOPE__`.
        if on_registers and tokens[at] == "for":
            editor.before[at] += "if (::ascendkit::VectorLoop(); false) {} else "


def _count_loops(editor: _Editor, body: int) -> None:
    """Give each loop a count of its trips. One without a step may be waiting for another core."""
    tokens = editor.tokens
    unfinished_dos = [0]
    for at in range(body + 1, tokens.partner(body)):
        text, closing = tokens[at], tokens.partner(at + 1)
        if text == "{":
            unfinished_dos.append(0)
        elif text == "}" and len(unfinished_dos) > 1:
            unfinished_dos.pop()
        elif text == "goto":
            editor.before[at] += "if (::ascendkit::Jump(); false) {} else "
        elif text == "do":
            unfinished_dos[-1] += 1
            editor.before[at] += _COUNTED
        elif text not in ("for", "while") or tokens[at + 1] != "(":
            continue
        elif text == "for":
            if sum(tokens[each] == ";" for each in tokens.level(at + 2, closing)) == 2:
                editor.before[at] += _COUNTED
                stepless = tokens[closing - 1] == ";"
                editor.before[closing] += _trip(True) if stepless else f", {_trip(False)}"
        elif unfinished_dos[-1] and tokens[at - 1] in (";", "}"):
            unfinished_dos[-1] -= 1
            editor.after[at + 1] += f"{_trip(True)}, "
        else:
            editor.replace(at, "for")
            editor.after[at + 1] += f"{_TRIPS}; "
            editor.before[closing] += f"; {_trip(True)}"


def _trip(may_poll: bool) -> str:
    return f"::ascendkit::Trip(ascendkitTrips, {str(may_poll).lower()})"


def _on_core(editor: _Editor, qualifier: int) -> None:
    """Give a cast to an on-core pointer, or an on-core array, its place in the core's memory."""
    tokens = editor.tokens
    space, start = SPACES[tokens[qualifier]], qualifier
    while tokens[start - 1] in ("const", "volatile", "static"):
        start -= 1
    opener, before = tokens[start - 1], tokens[start - 2]
    if opener == "(" and (not before.isidentifier() or before in _BEFORE_A_CAST):
        closing = tokens.partner(start - 1)
        if tokens[closing - 1] == "*" and tokens[closing + 1] not in (")", ",", ";", "{", ">"):
            editor.after[closing] += f"(void*)(::ascendkit::In<{space}>)"
    elif opener == "<" and before == "reinterpret_cast":
        for at in tokens.level(start):
            if tokens[at] in (";", "(", "}"):
                if tokens.texts[at - 2 : at + 1] == ["*", ">", "("]:
                    editor.replace(start - 2, "::ascendkit::CastIn")
                    editor.before[at - 1] += f", {space}"
                return
    elif opener in (";", "{", "}"):
        _arrays(editor, start, space)


def _arrays(editor: _Editor, start: int, space: int) -> None:
    """`__ubuf__ T a[n], b[m];` becomes `T (&a)[n] = Declare(...), (&b)[m] = Declare(...);`."""
    tokens = editor.tokens
    statement = []
    for at in tokens.level(start):
        if tokens[at] in ("=", "*", "{", "}"):
            return
        statement.append(at)
        if tokens[at] == ";":
            break
    name = 0
    for at in statement:
        if tokens[at] == "[" and not name:
            name = at - 1
            editor.replace(name, f"(&{tokens[name]})")
        elif tokens[at] in (",", ";") and name:
            array = f"::std::remove_reference_t<decltype({tokens[name]})>"
            placed = f'::ascendkit::Declare<{array}, {space}>("{tokens[name]}", [] {{}})'
            editor.before[at] += f" = {placed}"
            name = 0
