"""Hooks Numba's kernel launches once the program imports Numba.

Python runs this file at start-up because its folder leads PYTHONPATH. It
imports nothing heavy, and then runs the sitecustomize that it hides.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

WATCHED = ("numba.cuda.dispatcher", "numba.cuda.simulator.kernel")


class Finder:
    """Lets the other finders do the work, and patches what they load."""

    def __init__(self) -> None:
        # numba-cuda's finder also asks all the others, this one included.
        self.finding: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in WATCHED or name in self.finding:
            return None
        self.finding.add(name)
        try:
            finders = [
                finder for finder in sys.meta_path if hasattr(finder, "find_spec")
            ]
            spec = next(
                filter(None, (f.find_spec(name, path, target) for f in finders)), None
            )
        finally:
            self.finding.discard(name)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    importlib.import_module("kcheck_launch").patch(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


def run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = importlib.machinery.PathFinder.find_spec(__name__, later)
    if spec is not None and spec.loader is not None:
        module = importlib.util.module_from_spec(spec)
        sys.modules[__name__] = module
        spec.loader.exec_module(module)


sys.meta_path.insert(0, Finder())
run_hidden_sitecustomize()
