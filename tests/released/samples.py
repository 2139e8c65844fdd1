"""What keep.py and the test agree on. The kept files depend on it, so it must not change."""

import os
import random
import re
import subprocess

import numpy as np

RANKS = 2
SHAPE = (5, 3)

# A case_id covers the absolute path and the time of each input. This path suits any folder.
WORKING_FOLDER = "/proc/self/cwd"
INPUT_TIME = 10**9


def values(element_type):
    """Python promises this sequence for every release, which NumPy does not."""
    draw = random.Random(element_type).random
    parts = np.array([draw() - 0.5 for _ in range(2 * SHAPE[0] * SHAPE[1])]).reshape(2, *SHAPE)
    is_complex = element_type.startswith("complex")
    return (parts[0] + 1j * parts[1] if is_complex else parts[0]).astype(element_type)


def set_input_time(path):
    os.utime(path, (INPUT_TIME, INPUT_TIME))


def exported_names(library):
    option = "--extern-only" if str(library).endswith(".a") else "--dynamic"
    listing = subprocess.check_output(["nm", option, "--defined-only", library], text=True)
    return set(re.findall(r"^\w+ \w (\S+)$", listing, re.M))
