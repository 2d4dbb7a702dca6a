"""Each way in which pyasc 1.1.1 departs from Python, with the safe spelling."""

import ast
from typing import NamedTuple


class Trap(NamedTuple):
    """Both texts may have `{}` fields, which are filled with the same names."""

    message: str
    fix: str


def _rejected(what: str, fix: str) -> Trap:
    return Trap(f"pyasc rejects {what}", fix)


def _mistranslated(what: str, fix: str) -> Trap:
    return Trap(f"pyasc silently mistranslates this: {what}", fix)


_RUN_TIME_NUMBER = "write {name} = asc.number(VALUE, asc.int32), or asc.float32"
_UNROLL = "loop over asc.static_range(len(items)) and index the items"

WHILE_TEST = _mistranslated(
    "the test keeps reading the value that {name} had before the loop, so the loop never ends",
    "use a `for` loop with a fixed bound, and an `if` around its body",
)
NEGATIVE_STEP = _mistranslated(
    "a run-time range with a negative step makes no trips",
    "count up and subtract: for j in range(n): i = n - j",
)
SHARED_START = _mistranslated(
    "{name} starts as the same value as {other}, so this loop reads {name} in place of {other}",
    "give it a value of its own before the loop: {name} = {other} + 0",
)
SECOND_CONSTANT = _mistranslated(
    "{name} is translated once, so this call gets {parameter}={first} instead of {second}",
    "make {parameter} a run-time parameter, or write a helper for each value",
)
SAME_NAME = _mistranslated(
    "helpers are told apart by name alone, so this calls the other {name}",
    "rename one of them",
)
SHADOWED = _mistranslated(
    "{name} is set in a run-time loop or branch, yet here it is still the constant of that name",
    "use another name, and give it a run-time value before the loop or branch",
)
DROPPED_FIELDS = _mistranslated(
    "MmadParams loses all its fields, the sizes included",
    "name unit_flag, cmatrix_source and cmatrix_init_val together, and nothing else but m, n, k",
)
NARROWED_FLAG = _mistranslated(
    "unit_flag={value} is narrowed to a boolean",
    "pass unit_flag=0, and order M and FIX with flags",
)
TRUNCATED = _mistranslated(
    "the run-time integer decides the type, so {value} becomes {whole}; the model does the same",
    "cast first: x.cast(asc.float32)",
)
STAYS_INTEGER = _mistranslated(
    "the run-time integer decides the type, so this is integer arithmetic and loses its fraction; "
    "the model does the same",
    "cast first: x.cast(asc.float32)",
)
WRONG_TYPE = _mistranslated(
    "a kernel that uses the Cube through the basic API is built for Vector cores only",
    "pass kernel_type=asc.runtime.config.KernelType.{name} to asc.jit",
)

CONSTANT_CHANGED = _rejected(
    "changing {name}, which starts as a constant, in a run-time loop or branch", _RUN_TIME_NUMBER
)
RETYPED_INDEX = _rejected(
    "a loop index named {name}, which already holds a value of another type",
    "give the index a name of its own",
)
BECOMES_CONSTANT = _rejected(
    "giving the run-time {name} a constant value in a run-time loop or branch", _RUN_TIME_NUMBER
)
LEAKED = _rejected(
    "reading {name} here: it was first set inside a run-time loop or branch",
    "set it before the loop or branch: {name} = asc.number(0, asc.int32)",
)
CLOSURE = _rejected(
    "{name}, a variable of the enclosing function",
    "pass it as an asc.ConstExpr parameter, or define it at module level",
)
BUILTIN = _rejected("the built-in {name}", "{fix}")
BUILTIN_FIXES = {
    "abs": "write x if x >= 0 else 0 - x",
    "bool": "write x != 0",
    "breakpoint": "remove it before you export",
    "divmod": "write a // b and a % b",
    "max": "write a if a > b else b",
    "min": "write a if a < b else b",
    "print": "use asc.printf, or remove it before you export",
}
OTHER_BUILTIN_FIX = "compute it on the host and pass the result"
CONVERSION = _rejected("{name}() of a run-time value", "use x.cast(asc.{name}32)")
UNDECORATED = _rejected(
    "a call to {name}, which is no asc.jit function",
    "decorate it with @asc.jit, or call it on the host and pass the result",
)
NOT_RUN_TIME = _rejected(
    "passing a {kind} in {parameter}, which is a run-time parameter of {name}",
    "annotate it as {parameter}: asc.ConstExpr",
)
STRING_ANNOTATION = _rejected(
    "the annotation of {parameter}, which is a string",
    "remove the quotes, or `from __future__ import annotations`",
)
RESERVED_PARAMETER = _rejected("a parameter named {name}, like one of its options", "rename it")
SECOND_TYPE = _rejected(
    "{second} in {parameter}: {name} is translated once, and its first call gave {first}",
    "write a helper for each type",
)
MIXED_SYNC_ALL = _rejected(
    "sync_all with is_aiv_only=False",
    "use cross-core flags: mode 0 among the cores of one kind, then mode 2 within each block",
)
FORGOTTEN_HELPER = _rejected(
    "this second call to {name}: it forgets the helpers that a function's first helper calls",
    "begin the kernel with a call to a helper that calls no other",
)
EARLY_RETURN = _rejected(
    "`return` in a run-time loop or branch", "set a result there, and return it at the end"
)
KERNEL_RESULT = _rejected("a kernel that returns a value", "write the value to an argument")
POWER = _rejected("** on a run-time value", "multiply, or shift: 1 << n")
INVERSION = _rejected("~ on a run-time value", "write -1 - x")
NEGATED_FLOAT = _rejected("using a negated run-time float", "write 0.0 - x")
CONSTANT_LOGIC = _rejected(
    "`{word}` on constants", "nest the `if` statements, or combine booleans with &, | and == False"
)
LONG_LOGIC = _rejected("`{word}` with three operands", "group them: (a {word} b) {word} c")
CHAINED_COMPARISON = _rejected("a chained comparison", "write (a < b) and (b < c)")
MEMBERSHIP = _rejected("`in`", "compare with each value")
RUN_TIME_ASSERT = _rejected("`assert` on a run-time value", "check it on the host")
RUN_TIME_INDEX = _rejected(
    "a run-time index into a list or tuple", "use a tensor, or loop with asc.static_range"
)
CONSTANT_METHOD = _rejected(
    ".{name}() on a constant", "use asc.ceildiv(a, b), or asc.number(a, dtype)"
)
CHOSEN_OBJECT = _rejected("a conditional expression that gives no number", "use an `if` statement")
RUN_TIME_ARGUMENT = _rejected(
    "a run-time value in {parameter} of {name}", "pass a literal or an asc.ConstExpr parameter"
)
RUN_TIME_MASK = _rejected(
    "a run-time count as the mask of copy",
    "pass a constant, or the lanes as bits: [low_bits, high_bits]",
)
INTEGER_SCALAR = _rejected("an integer constant in {parameter} of {name}", "write 0.0 for 0")
NUMPY_SCALAR = _rejected("a NumPy scalar in {parameter} of {name}", "pass a Python number")
TUPLE_MASK = _rejected("a tuple as a mask", "write a list: [low_bits, high_bits]")
MISSING_TYPE = _rejected("{name} without a data type", "pass one: asc.{name}(asc.float32)")
OPEN_SLICE = _rejected("a slice without a start", "use the tensor itself")
OWN_ATTRIBUTE = _rejected("the attribute {name}, which is the model's own", "use {other}")
OWN_ATTRIBUTE_FIXES = {"itemsize": "sizeof()", "size": "get_size()"}
OTHER_LOOP = _rejected("a loop over anything but a range", _UNROLL)
LOOP_ELSE = _rejected("`else` after a loop", "keep a run-time flag and test it after the loop")
MANY_TARGETS = _rejected("a = b = c", "write two assignments")
AUGMENTED_ATTRIBUTE = _rejected("an augmented assignment to an attribute", "write s.x = s.x + 1")

_NO_JUMP = "keep a run-time flag, and put the rest of the loop's body under an `if`"
_COMPREHENSION = _rejected("comprehensions", "write the items out, or loop with asc.static_range")
_NESTED = "define an @asc.jit function at module level"
SYNTAX: dict[type[ast.AST], Trap] = {
    ast.Break: _rejected("`break`", _NO_JUMP),
    ast.Continue: _rejected("`continue`", _NO_JUMP),
    ast.Lambda: _rejected("`lambda`", _NESTED),
    ast.FunctionDef: _rejected("a nested function", _NESTED),
    ast.Dict: _rejected("a dict literal", "write dict(key=value)"),
    ast.Starred: _rejected("* unpacking", "write the items out"),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _COMPREHENSION),
}
OTHER_SYNTAX = _rejected("this syntax ({name})", "do it on the host, outside the kernel")
