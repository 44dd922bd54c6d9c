"""Describes, as JSON, what a kernel can see of Python objects."""

from __future__ import annotations

import builtins
import dis
import enum
import os
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, Dict, Tuple  # noqa: UP035

import numpy as np
from kcheck_arrays import (
    Json,
    View,
    copy_within,
    describe_dtype,
    share_storage,
    view_of,
)

# The value that a name had when the kernel was compiled, by owner and name.
Frozen = Dict[Tuple[int, str], Any]  # noqa: UP006  (evaluated, also by Python 3.8)

# The modules whose members kcheck knows by name, most canonical first.
LIBRARIES = (
    "builtins",
    "math",
    "cmath",
    "operator",
    "numpy",
    "numba.cuda.random",
    "numba.cuda.libdevice",
    "numba.cuda",
    "numba",
    "numba.types",
)
CUDA_GROUPS = ("atomic", "shared", "local", "const", "cg", "fp16")
MISSING = object()


class Describer:
    """Describes the values of one launch. Functions and namespaces, which may
    form cycles, are listed in objects and referred to by position."""

    def __init__(self, frozen: Frozen) -> None:
        self.frozen = frozen
        self.objects: list[Json] = []
        self.positions: dict[object, int] = {}
        self.arrays: list[tuple[View, Json]] = []

    def value(self, value: Any, reader: FunctionType | None = None) -> Json:
        """Describe an argument, or a value that the function reader captures."""
        if isinstance(value, enum.Enum):
            value = value.value
        if value is None:
            return {"kind": "none"}
        if isinstance(value, str):
            return {"kind": "string", "text": value}
        if isinstance(value, (int, float, complex, np.number, np.bool_)):
            return scalar(value)
        if isinstance(value, tuple):
            items = [self.value(item, reader) for item in value]
            return {
                "kind": "tuple",
                "items": items,
                "fields": getattr(value, "_fields", None),
            }
        if isinstance(value, np.dtype):
            return {"kind": "dtype", "dtype": describe_dtype(value)}
        if is_numba_type(value, "Record"):
            return {"kind": "dtype", "dtype": describe_dtype(value.dtype)}
        if (view := view_of(value)) is not None:
            return self.array(view)
        if name := library_name(value):
            return {"kind": "external", "text": name}
        if isinstance(python_function(value), FunctionType):
            return self.function(value)
        if isinstance(value, (ModuleType, type)) and reader is not None:
            return self.namespace(value, reader)
        return {"kind": "unknown", "text": f"a {type(value).__name__}"}

    def array(self, view: View) -> Json:
        description = {
            "kind": "array",
            "dtype": describe_dtype(view.dtype),
            "shape": view.shape,
            "strides": view.strides,
        }
        self.arrays.append((view, description))
        return description

    def storages(self, limit: int) -> tuple[list[int], Iterator[memoryview]]:
        """Finish the descriptions of the arrays, and copy up to limit bytes of them."""
        return copy_within(share_storage(self.arrays), limit)

    def function(self, jitted: Any) -> Json:
        function = python_function(jitted)

        def describe() -> Json:
            code = function.__code__
            parameters = code.co_varnames[: code.co_argcount]
            defaults = dict(
                zip(reversed(parameters), reversed(function.__defaults__ or ()))
            )
            return {
                "kind": "function",
                "name": function.__name__,
                "definition": place(code.co_filename, code.co_firstlineno),
                "attrs": self.members(function, captured(function), function),
                "defaults": self.members(
                    code, {**defaults, **(function.__kwdefaults__ or {})}, function
                ),
                "signatures": declared_signatures(jitted),
            }

        return self.listed(id(function), describe)

    def namespace(self, owner: Any, reader: FunctionType) -> Json:
        def describe() -> Json:
            names = {
                name for code in nested_code(reader.__code__) for name in code.co_names
            }
            scope = (
                owner.__members__ if isinstance(owner, enum.EnumMeta) else vars(owner)
            )
            attrs = {name: scope[name] for name in sorted(names) if name in scope}
            return {
                "kind": "namespace",
                "name": owner.__name__,
                "attrs": self.members(owner, attrs, reader),
            }

        return self.listed((id(owner), id(reader)), describe)

    def listed(self, key: object, describe: Callable[[], Json]) -> Json:
        if key not in self.positions:
            self.positions[key] = len(self.objects)
            self.objects.append({})
            self.objects[self.positions[key]].update(describe())
        return {"kind": "object", "object": self.positions[key]}

    def members(
        self, owner: object, values: dict[str, Any], reader: FunctionType
    ) -> Json:
        for name, value in values.items():
            if (id(owner), name) not in self.frozen:
                self.frozen[id(owner), name] = (
                    value.copy("K") if isinstance(value, np.ndarray) else value
                )
        return {
            name: self.value(self.frozen[id(owner), name], reader) for name in values
        }


def place(path: str, line: int) -> Json:
    return {"path": os.path.abspath(path), "line": line}


def scalar(value: Any) -> Json:
    number = np.asarray(
        value, dtype=np.int64 if type(value) is int and abs(value) < 2**63 else None
    )
    if number.dtype.hasobject:
        return {"kind": "unknown", "text": "an integer wider than 64 bits"}
    return {
        "kind": "scalar",
        "dtype": describe_dtype(number.dtype),
        "text": number.tobytes().hex(),
        "numpy": isinstance(value, np.generic),
    }


def outline(value: Any, sizes: bool) -> object:
    """Return a hashable summary of a value's types, and optionally its shapes."""
    if isinstance(value, tuple):
        return tuple(outline(item, sizes) for item in value)
    shape = tuple(getattr(value, "shape", ()))
    return type(value), getattr(value, "dtype", None), shape if sizes else len(shape)


def python_function(value: Any) -> Any:
    """Return the function behind any of Numba's decorators."""
    return (
        value
        if isinstance(value, (ModuleType, type))
        else getattr(value, "py_func", value)
    )


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def captured(function: FunctionType) -> dict[str, Any]:
    """Return the globals, builtins and closure variables that a function reads."""
    values = {}
    for code in nested_code(function.__code__):
        for instruction in dis.get_instructions(code):
            if instruction.opname == "LOAD_GLOBAL":
                name = instruction.argval
                values[name] = function.__globals__.get(
                    name, getattr(builtins, name, MISSING)
                )
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    return {name: value for name, value in values.items() if value is not MISSING}


def library_name(value: Any) -> str:
    """Return the dotted name of a module or member that kcheck knows, or else ""."""
    if isinstance(value, ModuleType):
        name = value.__name__.replace("numba.core.types", "numba.types").replace(
            "numba.cuda.types", "numba.types"
        )
        known = name.partition(".")[0] in LIBRARIES or name == "_operator"
        return name.lstrip("_") if known else ""
    if is_numba_type(value, "Number", "Boolean"):
        return "numba.boolean" if str(value) == "bool" else f"numba.{value}"
    scopes = {
        name: vars(sys.modules[name]) for name in LIBRARIES if name in sys.modules
    }
    for group in CUDA_GROUPS:
        scopes[f"numba.cuda.{group}"] = getattr(
            scopes["numba.cuda"].get(group), "__dict__", {}
        )
    own_name = getattr(value, "__name__", None)
    for prefix, scope in scopes.items():
        names = [
            name
            for name, member in scope.items()
            if member is value and not name.startswith("_")
        ]
        if names:
            return f"{prefix}.{own_name if own_name in names else names[0]}"
    return ""


def declared_signatures(jitted: Any) -> list[Json]:
    """Return the signatures that a decorator fixed, to which Numba converts arguments."""
    if getattr(jitted, "_can_compile", True) and not getattr(
        jitted, "specialized", False
    ):
        return []
    return [
        {
            "args": [describe_type(arg) for arg in signature.args],
            "result": describe_type(signature.return_type),
        }
        for signature in jitted.nopython_signatures
    ]


def describe_type(numba_type: Any) -> Json:
    is_array = is_numba_type(numba_type, "Array")
    element = numba_type.dtype if is_array else numba_type
    if not is_numba_type(element, "Number", "Boolean") or str(element) == "bfloat16":
        return {"kind": "unknown", "text": f"a value of type {numba_type}"}
    dtype = describe_dtype(np.dtype(str(element)))
    if is_array:
        return {"kind": "any-array", "dtype": dtype, "rank": numba_type.ndim}
    return {"kind": "any-scalar", "dtype": dtype}


def is_numba_type(value: Any, *classes: str) -> bool:
    """Test by name, since Numba and numba-cuda may each have their own classes."""
    return any(
        base.__name__ in classes and base.__module__.startswith("numba.")
        for base in type(value).__mro__
    )
