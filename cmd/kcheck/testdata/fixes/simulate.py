"""Run each script in a folder, and stop at the first that fails."""

import runpy
import sys
from pathlib import Path

for script in sorted(Path(sys.argv[1]).glob("*.py")):
    sys.argv = [str(script)]
    runpy.run_path(str(script), run_name="__main__")
    print("passed", script.name)
