"""Run each script in a folder, and fail if any does."""

import runpy
import sys
import traceback
from pathlib import Path

scripts = sorted(Path(sys.argv[1]).glob("*.py"))
failed = False
for script in scripts:
    sys.argv = [str(script)]
    try:
        runpy.run_path(str(script), run_name="__main__")
        print("passed", script.name)
    except Exception:
        failed = True
        print("FAILED", script.name, traceback.format_exc(limit=-2))
sys.exit(failed)
