"""Print the result types that Numba's CUDA target gives some functions.

Each argument is FUNCTION/ARITY. Each line of the output is that, two operand
types and the result, for the operands that Numba accepts.
"""

import math
import operator
import sys

from numba import cuda, types
from numba.core import errors
from numba.cuda.descriptor import cuda_target

TYPES = "bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128".split()

context = cuda_target.typing_context
context.refresh()


def callee_type(function):
    try:
        return context.resolve_value_type(function)
    except ValueError:  # an intrinsic's stub is its own key
        return function


for name in sys.argv[1:]:
    callee, arity = name.split("/")
    for x in TYPES:
        for y in TYPES if arity == "2" else TYPES[:1]:
            operands = tuple(getattr(types, t) for t in (x, y)[: int(arity)])
            if callee == "unify":
                result = context.unify_types(*operands)
            else:
                function = eval(callee, {"math": math, "operator": operator, "cuda": cuda})
                try:
                    signature = context.resolve_function_type(callee_type(function), operands, {})
                except (errors.NumbaError, TypeError):
                    continue
                result = signature and signature.return_type
            if result:
                print(name, x, y, result)
