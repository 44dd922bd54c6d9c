"""Describes arrays, and copies the memory that they view."""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Dict  # noqa: UP035

import numpy as np

Json = Dict[str, Any]  # noqa: UP006  (evaluated, also by Python 3.8)

ALIGNMENT = 8  # the widest element that a kernel loads


@dataclass
class View:
    """An array as a range of addresses in one memory."""

    owner: object  # keeps the memory alive
    on_device: bool
    aliasable: bool  # a host argument is not: Numba uploads each one separately
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def bounds(self) -> tuple[int, int]:
        if 0 in self.shape:
            return self.address, self.address
        reaches = [
            (extent - 1) * stride for extent, stride in zip(self.shape, self.strides)
        ]
        return (
            self.address + sum(reach for reach in reaches if reach < 0),
            self.address
            + sum(reach for reach in reaches if reach > 0)
            + self.dtype.itemsize,
        )


@dataclass
class Storage:
    on_device: bool
    start: int
    end: int

    def read(self) -> memoryview:
        size = self.end - self.start
        if size == 0:
            return memoryview(b"")
        if not self.on_device:
            return memoryview((ctypes.c_char * size).from_address(self.start))
        cuda = importlib.import_module("numba.cuda")
        cuda.synchronize()
        interface = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (self.start, False),
            "version": 3,
        }
        return memoryview(cuda.from_cuda_array_interface(interface).copy_to_host())


def view_of(value: Any) -> View | None:
    """Return the view of a host, device or simulated array or record, or else None."""
    kind = type(value).__name__
    if kind in ("In", "Out", "InOut") and hasattr(value, "to_device"):
        value = value.value
    simulated = kind == "FakeCUDAArray"
    if simulated:
        value = value._ary
    if isinstance(value, (np.ndarray, np.void)):
        array = np.asarray(value)
        address = array.__array_interface__["data"][0]
        return View(
            array, False, simulated, address, array.dtype, array.shape, array.strides
        )
    if isinstance(value, type) or not hasattr(value, "__cuda_array_interface__"):
        return None
    interface = value.__cuda_array_interface__
    dtype = getattr(value, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = np.dtype(interface["typestr"])
    shape = tuple(int(extent) for extent in interface["shape"])
    # Numba's interface calls a broadcast array contiguous, and drops its zero strides.
    own_strides = value.strides if hasattr(value, "__cuda_ndarray__") else None
    strides = (
        own_strides
        or interface.get("strides")
        or [
            dtype.itemsize * np.prod(shape[axis + 1 :], dtype=np.int64)
            for axis in range(len(shape))
        ]
    )
    address = int(interface["data"][0] or 0)
    return View(
        value, True, True, address, dtype, shape, tuple(int(s) for s in strides)
    )


def describe_dtype(dtype: np.dtype[Any]) -> Json:
    if dtype.names is None or dtype.fields is None:
        return {"code": "<i8" if dtype.kind in "mM" else dtype.str}
    fields = []
    for name in dtype.names:
        member, offset = dtype.fields[name][:2]
        fields.append(
            {
                "name": name,
                "offset": offset,
                "shape": member.shape,
                "dtype": describe_dtype(member.base),
            }
        )
    return {"size": dtype.itemsize, "fields": fields}


def share_storage(arrays: list[tuple[View, Json]]) -> list[Storage]:
    """Give overlapping views one storage, and note in each description where it lies."""
    storages: list[Storage] = []
    open_to_more = False
    for view, description in sorted(
        arrays, key=lambda a: (a[0].aliasable, a[0].on_device, a[0].bounds())
    ):
        start, end = view.bounds()
        last = storages[-1] if open_to_more else None
        if last is None or last.on_device != view.on_device or start >= last.end:
            last = Storage(
                view.on_device, start - start % ALIGNMENT if end > start else start, end
            )
            storages.append(last)
        last.end = max(last.end, end)
        open_to_more = view.aliasable
        description.update(storage=len(storages) - 1, offset=view.address - last.start)
    return storages


def copy_within(
    storages: list[Storage], limit: int
) -> tuple[list[int], Iterator[memoryview]]:
    """Return each storage's size, or -1 if it is left out, and the contents of the rest.

    The smallest go first, since an array of indices is seldom the largest.
    """
    sizes = [-1] * len(storages)
    for size, index in sorted(
        (s.end - s.start, index) for index, s in enumerate(storages)
    ):
        limit -= size
        if limit >= 0:
            sizes[index] = size
    return sizes, (
        storage.read() for storage, size in zip(storages, sizes) if size >= 0
    )
