"""Running a program with the drop-in preloaded. CTest sets DROP_IN to the library."""

import os
import subprocess

from command import ROOT

DROP_IN = os.environ["DROP_IN"]


def run_preloaded(program, ranks, **variables):
    """The launcher gets the preload too, as it does when a user exports LD_PRELOAD."""
    environment = {**os.environ, "LD_PRELOAD": DROP_IN, "OPENBLAS_NUM_THREADS": "1",
                   "OMPI_MCA_odls_base_sigkill_timeout": "0", **variables}
    return subprocess.run([ROOT / "scripts/launch", str(ranks), program], env=environment,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
