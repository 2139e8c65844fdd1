"""The contenders that need the race's peers. RACE_PEERS may name their folder."""

import os
import sys
import unittest
from pathlib import Path

from race_command import BUILD, RacingTest
from racing.peers import FOLDER

PEERS = Path(os.environ.get("RACE_PEERS", FOLDER))


class PeersTest(RacingTest):
    def test_spla_gives_wefts_result(self):
        for keys in (["type=s", "beta=0.5"], ["type=d"], ["type=c", "alpha=[1, 2]"], ["type=z"]):
            self.race("link-multiply", "link-structured", "--link", "none", "--shrink", "16",
                      "--case", r"(square.*NN|complex128|pdsyrk U T).*2x1",
                      *(f"--set={key}" for key in (*keys, "repeat=1")), peers=("--peers", PEERS))
        results = self.read_report("results.jsonl")
        self.assertEqual(["SpLA" in result["values"] for result in results], [True] * 12, results)

    def test_the_drop_in_solves_beside_mkl(self):
        record, = self.records({"operation": "cholesky", "size": 50, "block": 8},
                               "--against", f"mkl={PEERS}/mkl/lib/libmkl_scalapack_lp64.so",
                               "--against", f"drop-in={BUILD}/lib/libweft_scalapack.so", ranks=2)
        self.assertEqual([timing.get("differs") for timing in record["against"].values()],
                         [None, None])


if __name__ == "__main__":
    if not (PEERS / "mkl/installed").exists():
        print("scripts/race has not installed its peers.")
        sys.exit(77)
    unittest.main()
