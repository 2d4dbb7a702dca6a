"""Gives a kernel's loops their meaning in the language, keeping its file name and lines."""

import ast
import inspect
import linecache
from collections.abc import Sequence
from types import CellType, CodeType, FunctionType, SimpleNamespace

from ascendkit.asc import loops

_LOOPS = "__asc_loops__"
_SUPPORT = SimpleNamespace(range=loops.range, while_trips=loops.while_trips)


def parse_function(function: FunctionType) -> ast.FunctionDef | None:
    """The function's syntax tree with its true line numbers, if its source can be found."""
    try:
        lines = _source_lines(function.__code__)
        indented = lines[0][:1].isspace()
        above = "if 1:\n" * indented + "\n" * (function.__code__.co_firstlineno - 1 - indented)
        tree = ast.parse(above + "".join(lines))
    except (OSError, SyntaxError):
        return None
    node = tree.body[0].body[0] if isinstance(tree.body[0], ast.If) else tree.body[0]
    found = isinstance(node, ast.FunctionDef) and node.name == function.__code__.co_name
    return node if found and isinstance(node, ast.FunctionDef) else None


def _source_lines(code: CodeType) -> Sequence[str]:
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    # `inspect` knows more places to look, but first resolves the path of every loaded module.
    return inspect.getblock(lines) if lines else inspect.getsourcelines(code)[0]


def rewrite(function: FunctionType) -> FunctionType:
    """A copy of `function` that runs as the language says. Its module is left as it is."""
    node = parse_function(function)
    if node is None:
        # Without source (python -c, exec) only the name `range` can be replaced.
        namespace = {"range": loops.range, **function.__globals__}
        return _like(function, function.__code__, namespace, function.__closure__)
    original = function.__code__
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    shadowed = "range" in (*cells, *original.co_varnames, *function.__globals__)
    cells[_LOOPS] = CellType(_SUPPORT)
    node = _Loops(replace_range=not shadowed).visit(node)
    # Compiled inside a wrapper whose parameters stand for the cells, then lifted out of it.
    module = ast.parse(f"def wrapper({', '.join(cells)}): pass")
    wrapper = module.body[0]
    assert isinstance(wrapper, ast.FunctionDef)
    wrapper.body = [node] if original.co_name in cells else [ast.Global([original.co_name]), node]
    code = compile(ast.fix_missing_locations(module), original.co_filename, "exec")
    code = _inner(_inner(code, "wrapper"), original.co_name)
    closure = tuple(cells[name] for name in code.co_freevars)
    return _like(function, code, function.__globals__, closure)


def _inner(code: CodeType, name: str) -> CodeType:
    return next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)


def _like(
    function: FunctionType,
    code: CodeType,
    namespace: dict[str, object],
    closure: tuple[CellType, ...] | None,
) -> FunctionType:
    copy = FunctionType(code, namespace, function.__name__, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _support(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(_LOOPS, ast.Load()), name, ast.Load())


class _Loops(ast.NodeTransformer):
    def __init__(self, replace_range: bool) -> None:
        self._replace_range = replace_range

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        match node.iter:
            case ast.Call(func=ast.Name(id="range")) as call if self._replace_range:
                call.func = ast.copy_location(_support("range"), call.func)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        """`while test: body` becomes `for _ in trips: if not test: break; body`."""
        self.generic_visit(node)
        if node.orelse:
            return node
        leave = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], [])
        trips = ast.copy_location(ast.Call(_support("while_trips"), [], []), node.test)
        body = [ast.copy_location(leave, node.test), *node.body]
        return ast.copy_location(ast.For(ast.Name("__trip__", ast.Store()), trips, body, []), node)

    def visit_With(self, node: ast.With) -> ast.AST:
        """In the language, `with matmul.iterate() as i` is a loop."""
        self.generic_visit(node)
        match node.items:
            case [ast.withitem(ast.Call(func=ast.Attribute(attr=name)) as call, target)] if (
                name in ("iterate", "iterate_batch", "iterate_n_batch")
            ):
                target = target or ast.Name("__trip__", ast.Store())
                return ast.copy_location(ast.For(target, call, node.body, []), node)
        return node
