"""Hands each kernel launch to kcheck, and waits until it has been checked."""

from __future__ import annotations

import atexit
import functools
import inspect
import json
import os
import site
import sys
import sysconfig
import tempfile
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numba
from kcheck_arrays import Json
from kcheck_values import Describer, Frozen, outline, place

FOLDER = os.path.dirname(__file__)
with open(os.path.join(FOLDER, "limits.json"), encoding="utf-8") as limits_file:
    LIMITS: dict[str, int] = json.load(limits_file)

POLL_SECONDS = 0.002
SILENT_POLLS = 15_000  # after which kcheck is taken for dead
OCCUPANCY_BLOCK = 1024  # what a driver picks for forall, given a small kernel


@dataclass
class Launch:
    dispatcher: Any
    grid: Sequence[int]
    block: Sequence[int]
    shared_bytes: int
    args: tuple[Any, ...]
    simulated: bool = False


def patch(module: ModuleType) -> None:
    """Intercept the launches of Numba's dispatcher or of its simulator."""
    if hasattr(module, "FakeCUDAKernel"):
        patch_simulator(module)
    elif hasattr(module, "_LaunchConfiguration"):
        patch_dispatcher(module._LaunchConfiguration)


def patch_dispatcher(configuration: Any) -> None:
    call = configuration.__call__

    @functools.wraps(call)
    def checked_call(self: Any, *args: Any) -> Any:
        launch = Launch(
            self.dispatcher, self.griddim, self.blockdim, self.sharedmem, args
        )
        return intercept(launch, lambda: call(self, *args))

    configuration.__call__ = checked_call


def patch_simulator(module: ModuleType) -> None:
    kernel = module.FakeCUDAKernel
    call, forall = kernel.__call__, kernel.forall

    # The simulator's forall has no surplus threads, which hides a missing guard.
    @functools.wraps(forall)
    def noted_forall(
        self: Any, ntasks: int, tpb: int = 0, *args: Any, **kwargs: Any
    ) -> Any:
        configured = forall(self, ntasks, tpb, *args, **kwargs)
        block = tpb or OCCUPANCY_BLOCK
        self.kcheck_forall = self.grid_dim, (-(-ntasks // block), 1, 1), (block, 1, 1)
        return configured

    @functools.wraps(call)
    def checked_call(self: Any, *args: Any) -> Any:
        if self._device or module._get_kernel_context() or self.grid_dim is None:
            return call(self, *args)
        grid, block = self.grid_dim, self.block_dim
        if getattr(self, "kcheck_forall", [None])[0] is grid:
            _, grid, block = self.kcheck_forall
        launch = Launch(self, grid, block, self.dynshared_size, args, simulated=True)
        return intercept(launch, lambda: call(self, *args))

    kernel.__call__, kernel.forall = checked_call, noted_forall


def intercept(launch: Launch, proceed: Callable[[], Any]) -> Any:
    reporter.report(launch)
    return proceed()


class Reporter:
    """Sends launches to kcheck, one at a time and within the limits."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.connected = True
        self.sent_files = False
        self.launches: Counter[object] = Counter()
        self.repeats: Counter[object] = Counter()
        self.capped: dict[object, Json] = {}  # what is still to be said of each cap
        self.frozen: weakref.WeakKeyDictionary[Any, dict[object, Frozen]]
        self.frozen = weakref.WeakKeyDictionary()
        atexit.register(self.report_capped)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.capped.clear)

    def report(self, launch: Launch) -> None:
        """Have the launch checked. No failure here may disturb the program."""
        body = kernel_body(launch.dispatcher)
        if is_library_file(body.py_func.__code__.co_filename) or 0 in launch.grid:
            return
        with self.lock:
            if not self.connected:
                return
            try:
                self.submit(launch, body)
            except Exception as error:  # noqa: BLE001
                reason = f"the launch could not be copied: {error!r}"
                self.skip({**header(body.py_func), "skipped": reason})

    def submit(self, launch: Launch, body: Any) -> None:
        code = body.py_func.__code__
        kernel = code.co_filename, code.co_firstlineno
        form = (
            kernel,
            tuple(launch.grid),
            tuple(launch.block),
            outline(launch.args, sizes=True),
        )
        cap = ""
        if self.launches[kernel] >= LIMITS["launches"]:
            cap = f"launches after the first {LIMITS['launches']} (--max-launches)"
        elif self.repeats[form] >= LIMITS["repeats"]:
            cap = f"repeats of one grid and shapes after the first {LIMITS['repeats']} (--max-repeats)"
        else:
            self.launches[kernel] += 1
            self.repeats[form] += 1
            self.send(*self.describe(launch, body))
        if (kernel, cap) in self.capped:
            self.capped[kernel, cap]["count"] += 1
        elif cap:
            notice = {**header(body.py_func), "skipped": f"kcheck leaves out {cap}"}
            self.capped[kernel, cap] = {**notice, "count": 0}
            self.skip(notice)

    def report_capped(self) -> None:
        """Count the launches that a cap left out after its first, which were not waited for."""
        with self.lock:
            for notice in self.capped.values():
                if notice["count"] and self.connected:
                    self.skip(notice)

    def describe(self, launch: Launch, body: Any) -> tuple[Json, Iterator[memoryview]]:
        # Numba freezes what a kernel captures when it compiles it for new types.
        frozen: Frozen = {}
        if not launch.simulated:
            by_types = self.frozen.setdefault(launch.dispatcher, {})
            frozen = by_types.setdefault(outline(launch.args, sizes=False), {})
        describer = Describer(frozen)
        message = header(body.py_func)
        message.update(
            grid=[int(n) for n in launch.grid],
            block=[int(n) for n in launch.block],
            shared=int(launch.shared_bytes),
            function=describer.function(body),
            args=[describer.value(arg) for arg in launch.args],
            objects=describer.objects,
        )
        if body is not launch.dispatcher:
            message["layout"] = gufunc_layout()
            message["elementwise"] = not message["layout"]
        message["storages"], contents = describer.storages(LIMITS["bytes"])
        return message, contents

    def skip(self, notice: Json) -> None:
        try:
            self.send(notice, iter(()))
        except OSError as error:
            self.disconnect(str(error))

    def send(self, message: Json, contents: Iterator[memoryview]) -> None:
        """Write a line of JSON and the storages' bytes, then wait for kcheck to delete them."""
        if not self.sent_files:
            message["files"] = program_files()
        descriptor, draft = tempfile.mkstemp(dir=os.path.join(FOLDER, "inbox"))
        try:
            with open(descriptor, "wb") as file:
                file.write(json.dumps(message).encode() + b"\n")
                file.writelines(contents)
        except BaseException:
            os.remove(draft)
            raise
        os.rename(draft, draft + ".launch")
        self.sent_files = True
        self.wait(draft + ".launch")

    def wait(self, path: str) -> None:
        last_beat, silent = 0, 0
        while os.path.exists(path):
            beat = os.stat(os.path.join(FOLDER, "heartbeat")).st_mtime_ns
            last_beat, silent = beat, silent + 1 if beat == last_beat else 0
            if silent > SILENT_POLLS:
                self.disconnect("kcheck has stopped")
                return
            time.sleep(POLL_SECONDS)

    def disconnect(self, reason: str) -> None:
        self.connected = False
        print(f"kcheck: later launches are not checked: {reason}", file=sys.stderr)


def kernel_body(dispatcher: Any) -> Any:
    """Return the dispatcher of the user's function, which a ufunc's kernel only wraps."""
    function = dispatcher.py_func
    if function.__name__.startswith(("__gufunc_", "__vectorized_")):
        return function.__globals__["__core__"]
    return dispatcher


def header(function: FunctionType) -> Json:
    frames = (
        frame for frame in stack() if not is_library_file(frame.f_code.co_filename)
    )
    caller = next(frames, None)
    return {
        "kernel": function.__name__,
        "definition": place(
            function.__code__.co_filename, function.__code__.co_firstlineno
        ),
        "call": place(caller.f_code.co_filename, caller.f_lineno) if caller else None,
    }


def stack() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def gufunc_layout() -> str:
    """Return the layout of the gufunc that is being called, or "" if none is."""
    for frame in stack():
        if is_library_file(frame.f_code.co_filename):
            engine = getattr(frame.f_locals.get("self"), "engine", None)
            if engine is not None:
                sides = engine.sin, engine.sout
                return "->".join(
                    ",".join(f"({','.join(a)})" for a in side) for side in sides
                )
    return ""


def is_library_file(path: str) -> bool:
    """Report whether path belongs to Numba or to this hook."""
    folders = (
        FOLDER,
        os.path.dirname(numba.__file__),
        *sys.modules["numba.cuda"].__path__,
    )
    return path.startswith(tuple(folder + os.sep for folder in folders))


def program_files() -> list[str]:
    """Return the files of the modules loaded so far that are not installed packages."""
    paths = sysconfig.get_paths()
    installed = (
        FOLDER,
        paths["stdlib"],
        site.getusersitepackages(),
        *site.getsitepackages(),
    )
    prefixes = tuple(folder + os.sep for folder in installed)
    modules = list(sys.modules.values())
    files = {str(inspect.getattr_static(module, "__file__", "")) for module in modules}
    return sorted(
        os.path.abspath(f)
        for f in files
        if f.endswith(".py") and not f.startswith(prefixes)
    )


reporter = Reporter()
