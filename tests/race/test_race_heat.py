"""A small heat on the system's MPI and ScaLAPACK, with stand-ins for peers that go wrong."""

import os
import sys
import unittest
from pathlib import Path
from unittest import mock

from command import CommandTest
from racing.cases import Case
from racing.contenders import Contender
from racing.heat import Heat
from racing.lane import Lane
from racing.peers import Peers

BUILD = Path(os.environ["BUILD"])
SCALAPACK = os.environ["SCALAPACK"]
OVERSUBSCRIBE = {"OMPI_MCA_rmaps_base_oversubscribe": "1",
                 "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
                 "OMPI_MCA_odls_base_sigkill_timeout": "0", "OMPI_MCA_mpi_yield_when_idle": "1"}


@mock.patch.dict(os.environ, OVERSUBSCRIBE)
@mock.patch.multiple("racing.heat", CASE_SECONDS=0, MOST_CALLS=2)
class HeatTest(CommandTest):
    def results(self, case, *contenders, libraries="/"):
        peers = Peers(Path(libraries), Path(libraries), os.environ["MPIEXEC"], [])
        lanes = {}
        for contender in contenders:
            lanes[contender.name] = Lane(case, contender, peers, BUILD, Path(contender.name))
            self.addCleanup(lanes[contender.name].close)
        return Heat(case, lanes).run(3).results

    def test_each_contender_is_judged_by_itself(self):
        # With two threads, ranks are not bound, so that one core will do.
        job = {"m": 40, "n": 50, "k": 60, "block": 8, "grid": [1, 2], "threads": 2}
        results = self.results(
            Case("multiply", job), Contender("Weft", ["weft"]),
            Contender("crashes", ["pblas", os.environ["CRASHING_PEER"], SCALAPACK]),
            Contender("too big", ["weft"], keys={"m": 10**7, "n": 10**7}),
            Contender("slightly off", ["weft"], keys={"alpha": 1 + 1e-11}),
            Contender("other layout", ["pblas", SCALAPACK, SCALAPACK],
                      keys={"grid": [2, 1], "block": 3}),
            Contender("drop-in", ["plain", BUILD / "lib/libweft_scalapack.so", SCALAPACK]))
        self.assertEqual({name: result.status for name, result in results.items()},
                         {"Weft": "ok", "crashes": "failed", "too big": "failed",
                          "slightly off": "wrong", "other layout": "ok", "drop-in": "ok"}, results)
        self.assertIn("not enough memory", results["too big"].message)
        self.assertEqual(len(results["other layout"].turns), 3)

    def test_another_mpi_or_blas_than_the_peers_is_noticed(self):
        result = self.results(Case("multiply", {"size": 8, "ranks": 1}),
                              Contender("Weft", ["weft"]), libraries=self.folder)["Weft"]
        self.assertEqual(result.status, "failed")
        self.assertIn("not the MPI or BLAS", result.message)


if __name__ == "__main__":
    if not Path(SCALAPACK).exists():
        print("No ScaLAPACK was found.")
        sys.exit(77)
    unittest.main()
