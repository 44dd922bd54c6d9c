"""Run a fixture's annotated functions under Numba, and print their arrays."""

import runpy
import sys

import numpy as np
from numba.cuda.random import xoroshiro128p_dtype


def make(position, annotation):
    dtype, shape = annotation.rstrip("]").split("[")
    shape = [int(extent) for extent in shape.split(",")]
    if dtype == "state":
        return np.zeros(shape, xoroshiro128p_dtype)
    values = (np.arange(np.prod(shape)) * 37 + position * 11) % 23 - 7
    return (values / 4 if "float" in dtype else values).astype(dtype).reshape(shape)


for name, kernel in runpy.run_path(sys.argv[1]).items():
    annotations = getattr(getattr(kernel, "py_func", None), "__annotations__", None)
    if annotations:
        arrays = [make(*parameter) for parameter in enumerate(annotations.values())]
        (kernel[2, 4] if hasattr(kernel, "forall") else kernel)(*arrays)
        for parameter, array in zip(annotations, arrays):
            if array.dtype.names is None:
                print(f"{name}.{parameter}", *array.ravel().tolist())
