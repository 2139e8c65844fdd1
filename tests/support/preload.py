"""Running a program with the drop-in preloaded. CTest sets DROP_IN to the library."""

import os
import subprocess

from command import ROOT

DROP_IN = os.environ["DROP_IN"]


def run_preloaded(program, ranks, *arguments, **variables):
    """The launcher gets the preload too, as it does when a user exports LD_PRELOAD. With 0 ranks
    there is no launcher."""
    environment = {**os.environ, "LD_PRELOAD": DROP_IN, "OPENBLAS_NUM_THREADS": "1",
                   "OMPI_MCA_odls_base_sigkill_timeout": "0", **variables}
    launcher = [ROOT / "scripts/launch", str(ranks)] if ranks else []
    return subprocess.run([*launcher, program, *arguments], env=environment,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
