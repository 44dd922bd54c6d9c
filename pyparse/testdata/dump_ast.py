"""Answers each source on standard input with CPython's tree, in the form of dump_test.go.

A message in either direction is a line with its size, then that many bytes.
A source that CPython refuses is answered with "error".
"""

import ast
import functools
import struct
import sys
import warnings

# CPython's nodes that pyparse folds into others, and the fields that then tell them apart.
FOLDED: dict[str, tuple[str, dict[str, str]]] = {
    "AsyncFunctionDef": ("functiondef", {"isasync": "1"}),
    "AsyncFor": ("for", {"isasync": "1"}),
    "AsyncWith": ("with", {"isasync": "1"}),
    "TryStar": ("try", {"isstar": "1"}),
    "TypeVar": ("typeparam", {}),
    "TypeVarTuple": ("typeparam", {"stars": "1"}),
    "ParamSpec": ("typeparam", {"stars": "2"}),
    "Expr": ("exprstmt", {}),
}
IGNORED = {"type_comment", "kind"}
ENUMS = (ast.operator, ast.boolop, ast.unaryop, ast.cmpop, ast.expr_context)


def plain(name: str) -> str:
    return name.replace("_", "").lower()


@functools.cache
def layout(
    node: str, attributes: tuple[str, ...]
) -> tuple[str, list[tuple[str, str, str]]]:
    """Returns a node's name, and for each field its name, attribute and fixed value."""
    name, flags = FOLDED.get(node, (plain(node), {}))
    fields = [(plain(f), f, "") for f in attributes if f not in IGNORED]
    return name, sorted(fields + [(f, "", value) for f, value in flags.items()])


def constant(value: object) -> str:
    if isinstance(value, str):
        return "s" + value.encode("utf-8", "surrogatepass").hex()
    if isinstance(value, bytes):
        return "b" + value.hex()
    if isinstance(value, complex):
        return "j" + struct.pack(">d", value.imag).hex()
    if isinstance(value, float):
        return "f" + struct.pack(">d", value).hex()
    if type(value) is int:
        return f"i{value:x}"
    return str(value).lower()


def dump(node: object, out: list[str]) -> None:
    if isinstance(node, ENUMS):
        out.append(type(node).__name__)
    elif isinstance(node, list):
        out.append("[")
        for item in node:
            dump(item, out)
        out.append("]")
    elif isinstance(node, ast.AST):
        name, fields = layout(type(node).__name__, node._fields)
        values = vars(node)
        if "lineno" in values:
            name += "@{lineno}:{col_offset}-{end_lineno}:{end_col_offset}".format_map(
                values
            )
        out.append("(" + name)
        for field, attribute, fixed in fields:
            value = fixed or values.get(attribute)
            if isinstance(node, (ast.Constant, ast.MatchSingleton)):
                out.append(constant(value))
            elif value:
                out.append(field + "=")
                dump(value, out)
        out.append(")")
    else:
        out.append(str(node).strip())


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)
    while size := sys.stdin.buffer.readline():
        out: list[str] = []
        try:
            tree = ast.parse(sys.stdin.buffer.read(int(size)))
        except (SyntaxError, ValueError):
            out.append("error")
        else:
            dump(tree.body, out)
        answer = " ".join(out).encode()
        sys.stdout.buffer.write(b"%d\n%b" % (len(answer), answer))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
