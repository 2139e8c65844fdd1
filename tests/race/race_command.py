"""Running the race as a developer does, and making up results for it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from command import CommandTest

BUILD = os.environ["BUILD"]


def keep(suite, label, faults=None, rate="", **values):
    values = {name.replace("_", "-"): value for name, value in values.items()}
    with open("results.jsonl", "a") as file:
        print(json.dumps({"suite": suite, "link": rate, "case": label, "values": values,
                          "faults": faults or {}, "machine": "Abacus"}), file=file)


class RacingTest(CommandTest):
    def race(self, *arguments, status=0, peers=("--system",), **variables):
        result = subprocess.run([sys.executable, "-B", "-m", "racing", "--output", ".", *peers,
                                 "--build", BUILD, *arguments], capture_output=True, text=True,
                                env=self.environment(variables))
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def need_scalapack(self):
        if not Path(os.environ["SCALAPACK"]).exists():
            self.skipTest("no ScaLAPACK was found")
