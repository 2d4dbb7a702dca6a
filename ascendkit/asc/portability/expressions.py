"""The walk over expressions."""

import ast
import builtins
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ascendkit.asc.kernel_code import KernelCode
from ascendkit.asc.portability import traps
from ascendkit.asc.portability.extensions import OWN_NAMES
from ascendkit.asc.portability.traps import Trap
from ascendkit.asc.portability.values import (
    Constant,
    Elements,
    Items,
    Record,
    RunTime,
    Value,
    either,
    is_number,
    of_object,
    passed,
)
from ascendkit.isa.dtypes import DataType
from ascendkit.isa.memory.tensors import GlobalAddress
from ascendkit.isa.scalar.structs import Field
from ascendkit.machine.findings import Finding, FindingLog, Site

_KNOWN_BUILTINS = frozenset(
    "dict float int isinstance issubclass len list range repr str tuple type".split()  # noqa: SIM905
)
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}


def fold(function: Callable[..., Any] | None, *operands: Value) -> Value:
    """Apply `function` if every operand is constant. Its errors are for the run to raise."""
    values = [operand.value for operand in operands if isinstance(operand, Constant)]
    if function is None or len(values) < len(operands):
        return Value()
    try:
        return of_object(function(*values))
    except Exception:
        return Value()


class Verdict(FindingLog):
    """What pyasc would make of a kernel."""

    def __init__(self) -> None:
        super().__init__()
        self.extensions: dict[str, None] = {}
        """What it uses that pyasc lacks. That is no fault, but it cannot be exported."""


class ExpressionWalk:
    """Evaluates the expressions of one function as far as they are known before it runs."""

    def __init__(self, code: KernelCode, constants: dict[str, Value], log: Verdict) -> None:
        self.code = code
        self.log = log
        self.constants = constants
        """The ConstExpr parameters, which pyasc keeps among the globals."""
        self.names: dict[str, Value] = {}
        self.expired: set[str] = set()
        """Names that were first set in a run-time loop or branch which has ended."""
        self.reads: list[tuple[str, Value]] = []

    def report(self, node: ast.AST, trap: Trap, **names: object) -> None:
        site = Site(self.code.site.file, getattr(node, "lineno", self.code.site.line))
        report(self.log, site, trap, **names)

    def refuse_syntax(self, node: ast.AST) -> None:
        self.report(
            node, traps.SYNTAX.get(type(node), traps.OTHER_SYNTAX), name=type(node).__name__
        )

    def evaluate(self, node: ast.expr | None) -> Value:
        match node:
            case None:
                return Constant(None)
            case ast.Constant(value):
                return Constant(value)
            case ast.Name(name):
                return self._name(node, name)
            case ast.Attribute(owner, name):
                holder = self.evaluate(owner)
                self._check_attribute(node, holder, name)
                return self.attribute(holder, name)
            case ast.Tuple(items) | ast.List(items):
                return Items([self.evaluate(item) for item in items], isinstance(node, ast.Tuple))
            case ast.BinOp(left, op, right):
                return self.arithmetic(node, op, self.evaluate(left), self.evaluate(right))
            case ast.UnaryOp(op, operand):
                return self._unary(node, op, self.evaluate(operand))
            case ast.BoolOp():
                return self._logic(node)
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp():
                return self._choice(node)
            case ast.Subscript(owner, key):
                return self._item(node, self.evaluate(owner), self.evaluate(key))
            case ast.Call():
                return self.call(node)
            case ast.Slice() | ast.JoinedStr() | ast.FormattedValue():
                for part in ast.iter_child_nodes(node):
                    self.evaluate(part)  # type: ignore[arg-type]
            case _:
                self.refuse_syntax(node)
        return Value()

    def call(self, node: ast.Call) -> Value:
        raise NotImplementedError

    def _name(self, node: ast.AST, name: str) -> Value:
        if name in self.names:
            self.reads.append((name, self.names[name]))
            return self.names[name]
        function = self.code.fn
        if name in self.expired:
            is_outer = name in self.constants or name in function.__globals__
            self.report(node, traps.SHADOWED if is_outer else traps.LEAKED, name=name)
        elif name in self.constants:
            return self.constants[name]
        elif name in function.__code__.co_freevars:
            self.report(node, traps.CLOSURE, name=name)
        elif name in function.__globals__:
            return of_object(function.__globals__[name])
        elif name in _KNOWN_BUILTINS:
            return Constant(getattr(builtins, name))
        elif hasattr(builtins, name) and name not in function.__code__.co_varnames:
            fix = traps.BUILTIN_FIXES.get(name, traps.OTHER_BUILTIN_FIX)
            self.report(node, traps.BUILTIN, name=name, fix=fix)
        return Value()

    def _check_attribute(self, node: ast.AST, owner: Value, name: str) -> None:
        match owner:
            case Elements() | Constant(DataType()) if name in traps.OWN_ATTRIBUTE_FIXES:
                other = traps.OWN_ATTRIBUTE_FIXES[name]
                self.report(node, traps.OWN_ATTRIBUTE, name=name, other=other)
            case Constant(ModuleType(__name__="ascendkit.asc")) if name in OWN_NAMES:
                self.log.extensions[f"asc.{name}"] = None

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Record) and (field := owner.kind.struct_fields.get(name)):
            if isinstance(field, Field):
                return RunTime(field.dtype.integral)
            return Record(field.struct_cls)
        if not isinstance(owner, Constant):
            return Value()
        if isinstance(owner.value, ModuleType):
            # Asking a module of the language for a name that it lacks would report that name.
            members = vars(owner.value)
            known = name in members or name in members.get("__all__", ())
            return of_object(getattr(owner.value, name)) if known else Value()
        return fold(operator.attrgetter(name), owner)

    def arithmetic(self, node: ast.AST, op: ast.AST, left: Value, right: Value) -> Value:
        if isinstance(left, Constant) and isinstance(left.value, GlobalAddress):
            return Constant(left.value) if isinstance(op, ast.Add) else Value()
        for deciding, other in ((left, right), (right, left)):
            if isinstance(deciding, RunTime):
                if isinstance(op, ast.Pow):
                    self.report(node, traps.POWER)
                match other:
                    case Constant(float(number)) if deciding.integral and number % 1 > 0:
                        self.report(node, traps.TRUNCATED, value=number, whole=int(number))
                    case _ if deciding.integral and _expects_a_fraction(op, left, right):
                        self.report(node, traps.STAYS_INTEGER)
                is_known = deciding is left or is_number(left)
                return RunTime(deciding.integral if is_known else None)
        return fold(_OPERATORS.get(type(op)), left, right)

    def _unary(self, node: ast.AST, op: ast.AST, operand: Value) -> Value:
        if isinstance(operand, RunTime):
            if isinstance(op, ast.Invert):
                self.report(node, traps.INVERSION)
            elif isinstance(op, ast.USub) and operand.integral is False:
                self.report(node, traps.NEGATED_FLOAT)
            return RunTime(isinstance(op, ast.Not) or operand.integral)
        if isinstance(op, ast.Not) and isinstance(operand, Constant):
            self.report(node, traps.CONSTANT_LOGIC, word="not")
        return fold(_OPERATORS[type(op)], operand)

    def _logic(self, node: ast.BoolOp) -> Value:
        word = "and" if isinstance(node.op, ast.And) else "or"
        operands = [self.evaluate(operand) for operand in node.values]
        if len(operands) > 2:
            self.report(node, traps.LONG_LOGIC, word=word)
        elif all(isinstance(operand, Constant) for operand in operands):
            self.report(node, traps.CONSTANT_LOGIC, word=word)
        return RunTime(True) if any(isinstance(x, RunTime) for x in operands) else Value()

    def _comparison(self, node: ast.Compare) -> Value:
        left, right, *more = [self.evaluate(side) for side in (node.left, *node.comparators)]
        op = node.ops[0]
        if more or isinstance(op, ast.In | ast.NotIn):
            self.report(node, traps.CHAINED_COMPARISON if more else traps.MEMBERSHIP)
            return Value()
        if isinstance(op, ast.Is | ast.IsNot):
            return fold(_OPERATORS[type(op)], left, right)
        result = self.arithmetic(node, op, left, right)
        return RunTime(True) if isinstance(result, RunTime) else result

    def _choice(self, node: ast.IfExp) -> Value:
        """Even on a constant test, pyasc makes a run-time number of both sides."""
        self.evaluate(node.test)
        sides = self.evaluate(node.body), self.evaluate(node.orelse)
        if any(isinstance(side, Constant | Items) and not is_number(side) for side in sides):
            self.report(node, traps.CHOSEN_OBJECT)
            return Value()
        result = either(*map(passed, sides))
        return result if isinstance(result, RunTime) else Value()

    def _item(self, node: ast.Subscript, owner: Value, key: Value) -> Value:
        match owner, key:
            case Elements(dtype), _:
                if isinstance(node.slice, ast.Slice) and node.slice.lower is None:
                    self.report(node, traps.OPEN_SLICE)
                return Elements(dtype)
            case (Items() | Constant(tuple() | list()), RunTime()):
                self.report(node, traps.RUN_TIME_INDEX)
            case Items(items), Constant(int(position)) if -len(items) <= position < len(items):
                return items[position]
            case Constant(tuple() | list() | dict()), Constant():
                return fold(operator.getitem, owner, key)
        return Value()


def _expects_a_fraction(op: ast.AST, left: Value, right: Value) -> bool:
    """Whether whoever wrote this operation on a run-time integer meant it to be done in floats."""
    match op, left, right:
        case _, RunTime(True), RunTime(False):
            return True
        case (ast.Div(), Constant(float() | 1), _) | (ast.Div(), _, Constant(float())):
            return True
        case (ast.Mult(), Constant(float(one)), _) | (ast.Mult(), _, Constant(float(one))):
            return one == 1
    return False


def report(log: FindingLog, site: Site, trap: Trap, **names: object) -> None:
    message, fix = trap.message.format(**names), trap.fix.format(**names)
    log.add(Finding("portability", message, site, "warning", fix), topic=trap)
