"""The walk over statements, with pyasc's scopes: a run-time loop or branch is a region."""

import ast
from collections.abc import Iterable

from ascendkit.asc import loops
from ascendkit.asc.jit_options import RESERVED_NAMES
from ascendkit.asc.portability import traps
from ascendkit.asc.portability.calls import CallWalk
from ascendkit.asc.portability.values import (
    Constant,
    Elements,
    Items,
    RunTime,
    Value,
    either,
    is_number,
    passed,
)

# An unrolled loop is followed for its first few trips and its last, which show what all do.
_FIRST_TRIPS = 3


class FunctionWalk(CallWalk):
    """Walks one kernel or helper."""

    _depth = 0
    """How many run-time loops and branches enclose the statement."""
    result: Value | None = None

    def walk(self) -> Value:
        function = self.code.tree
        if function is None:
            return Value()
        for name, parameter in self.code.signature.parameters.items():
            if isinstance(parameter.annotation, str):
                self.report(function, traps.STRING_ANNOTATION, parameter=name)
            if name in RESERVED_NAMES:
                self.report(function, traps.RESERVED_PARAMETER, name=name)
        self._assigned: dict[str, ast.AST] = {}
        self._run(function.body)
        return self.result or Constant(None)

    def _run(self, statements: Iterable[ast.stmt]) -> None:
        for node in statements:
            if self.result is None:
                self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Assign(targets, value):
                if len(targets) > 1:
                    self.report(node, traps.MANY_TARGETS)
                result = self.evaluate(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AnnAssign(target=target, value=value):
                self._assign(target, self.evaluate(value))
            case ast.AugAssign(target, op, value):
                if isinstance(target, ast.Attribute):
                    self.report(node, traps.AUGMENTED_ATTRIBUTE)
                left, right = self.evaluate(target), self.evaluate(value)
                self._assign(target, self.arithmetic(node, op, left, right))
            case ast.If():
                self._branch(node)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.With(items, body):
                for item in items:
                    self.evaluate(item.context_expr)
                    if item.optional_vars:
                        self._assign(item.optional_vars, Value())
                self._run(body)
            case ast.Return(value):
                result = self.evaluate(value)
                if self._depth:
                    self.report(node, traps.EARLY_RETURN)
                else:
                    self.result = result
            case ast.Assert(test):
                if isinstance(self.evaluate(test), RunTime):
                    self.report(node, traps.RUN_TIME_ASSERT)
            case ast.Pass():
                pass
            case _:
                self.refuse_syntax(node)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
                self._assigned[name] = target
            case ast.Tuple(targets) | ast.List(targets):
                items = value.items if isinstance(value, Items) else []
                if len(items) != len(targets):
                    items = [Value() for _ in targets]
                for part, item in zip(targets, items, strict=True):
                    self._assign(part, item)
            case _:
                self.evaluate(target)

    def _branch(self, node: ast.If) -> None:
        test = self.evaluate(node.test)
        if isinstance(test, Constant):
            self._run(node.body if test.value else node.orelse)
        elif isinstance(test, RunTime):
            changed = [*self._region(node.body), *self._region(node.orelse)]
            self._leave(changed)
        else:
            self._either_branch(node)

    def _either_branch(self, node: ast.If) -> None:
        """A test that may or may not be constant gets the benefit of the doubt."""
        before, sides = self.names, []
        results: list[Value | None] = []
        for side in node.body, node.orelse:
            self.names, self.result = dict(before), None
            self._run(side)
            sides.append(self.names)
            results.append(self.result)
        first, second = sides
        self.names = {**first, **second}
        self.names.update(
            {name: either(first[name], second[name]) for name in first.keys() & second}
        )
        self.result = Value() if all(results) else None

    def _loop(self, node: ast.For | ast.While) -> None:
        if node.orelse:
            self.report(node, traps.LOOP_ELSE)
        if isinstance(node, ast.While):
            self.evaluate(node.test)
            tested = {part.id for part in ast.walk(node.test) if isinstance(part, ast.Name)}
            for name in self._repeat(node):
                if name in tested:
                    self.report(node, traps.WHILE_TEST, name=name)
            return
        source = node.iter
        if not isinstance(source, ast.Call):
            self.evaluate(source)
            self._other_loop(node)
            return
        bounds = [self.evaluate(bound) for bound in source.args]
        match self.evaluate(source.func):
            case Constant(function) if function is loops.static_range:
                if any(isinstance(bound, RunTime) for bound in bounds):
                    self.report(
                        node, traps.RUN_TIME_ARGUMENT, name="static_range", parameter="a bound"
                    )
                self._unroll(node, bounds)
            case Constant(function) if function is range or function is loops.range:
                match bounds:
                    case [_, _, Constant(int(step))] if step < 0:
                        self.report(node, traps.NEGATIVE_STEP)
                self._repeat(node)
            case _:
                self._other_loop(node)

    def _other_loop(self, node: ast.For) -> None:
        self.report(node, traps.OTHER_LOOP)
        self._assign(node.target, Value())
        self._run(node.body)

    def _unroll(self, node: ast.For, bounds: list[Value]) -> None:
        indices: list[Value] = [Value()]
        try:
            every = range(*(bound.value for bound in bounds))  # type: ignore[attr-defined]
            indices = [Constant(i) for i in dict.fromkeys((*every[:_FIRST_TRIPS], *every[-1:]))]
            skips = len(every) > len(indices)
        except (AttributeError, TypeError, ValueError):
            skips = True
        before = dict(self.names)
        for index in indices:
            self._assign(node.target, index)
            self._run(node.body)
        if skips:
            for name, value in self.names.items():
                if is_number(value) and value is not before.get(name):
                    self.names[name] = Value()

    def _repeat(self, node: ast.For | ast.While) -> list[str]:
        """Walk the body of a run-time loop, and return the outer names that it changes."""
        first_read = len(self.reads)
        changed = self._region(node.body, node.target if isinstance(node, ast.For) else None)
        for name in changed:
            start = self.names[name]
            for other, value in self.reads[first_read:]:
                is_outer = self.names.get(other) is value
                if value is start and other != name and is_outer and isinstance(start, RunTime):
                    self.report(node, traps.SHARED_START, name=name, other=other)
        self._leave(changed)
        return changed

    def _region(self, body: list[ast.stmt], index: ast.expr | None = None) -> list[str]:
        """Walk `body` in a scope of its own, and return the outer names that it changes."""
        outer, self.names = self.names, dict(self.names)
        self._depth += 1
        if index is not None:
            if isinstance(index, ast.Name):
                match outer.get(index.id):
                    case RunTime(False) | Elements():
                        self.report(index, traps.RETYPED_INDEX, name=index.id)
            self._assign(index, RunTime(True))
        self._run(body)
        self._depth -= 1
        inner, self.names = self.names, outer
        self.expired.update(inner.keys() - outer)
        changed = [name for name in outer if inner[name] is not outer[name]]
        for name in changed:
            if is_number(outer[name]):
                self.report(self._assigned[name], traps.CONSTANT_CHANGED, name=name)
            elif isinstance(outer[name], RunTime) and is_number(inner[name]):
                self.report(self._assigned[name], traps.BECOMES_CONSTANT, name=name)
        return changed

    def _leave(self, changed: list[str]) -> None:
        for name in changed:
            value = passed(self.names[name])
            self.names[name] = value if isinstance(value, RunTime) else Value()
