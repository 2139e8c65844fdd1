"""The simulated cluster charges a multiply what it says. test_cluster.c has single costs.

usage: test_model.py PROGRAM [SIMULATE SIMGRID_PROGRAM]
"""

import os
import subprocess
import sys
import unittest

PROGRAM, *SIMGRID = sys.argv[1:]
PEAK, LINK = 40e9, 12.5e9


def run(command, **variables):
    output = subprocess.check_output(map(str, command), text=True, env=os.environ | variables)
    _, _, seconds, sent, _ = output.split()
    return float(seconds), int(sent)


def simulate(ranks, ranks_per_host, sizes, block=32, algorithm="stationary-c", **variables):
    return run([PROGRAM, ranks, ranks_per_host, *sizes, block, 1, algorithm], **variables)


def share_of_peak(m, n, k):
    return 2 * m * n * k / PEAK / simulate(1, 1, (m, n, k))[0]


class ModelTest(unittest.TestCase):
    def test_products_go_at_the_measured_speeds(self):
        for sizes, share in (((2048, 2048, 2048), 0.998), ((8, 2048, 2048), 0.355),
                             ((2048, 8, 2048), 0.303), ((2048, 2048, 8), 0.550)):
            self.assertAlmostEqual(share_of_peak(*sizes), share, places=3)

    def test_products_between_and_beyond_the_measured_sizes(self):
        self.assertAlmostEqual(share_of_peak(2048, 2048, 64), 3 / (1 / 0.896 + 2 / 0.976), places=3)
        self.assertAlmostEqual(share_of_peak(9000, 9000, 9000), 0.998, places=3)
        self.assertAlmostEqual(share_of_peak(2048, 2048, 2), 0.550 / 4, places=3)

    def test_ranks_of_a_host_share_its_link(self):
        """Each host is a row of the grid, and gets 15/16 of B at least once."""
        seconds, _ = simulate(256, 16, (128, 16384, 2048), 8)
        self.assertGreater(seconds, 16384 * 2048 * 8 * 15 / 16 / LINK)

    def test_ranks_do_not_take_a_narrow_panel_in_turns(self):
        """Only one of the classes of k has anything in it."""
        seconds, _ = simulate(64, 64, (8192, 8192, 64), 64, "auto")
        self.assertLess(seconds, 1.5 * 2 * 8192**2 / PEAK)

    def test_neighbours_hand_messages_over(self):
        case = (4, 4, (64, 64, 65536))
        self.assertLess(simulate(*case)[0], simulate(*case, WEFT_SHARED_MEMORY="0")[0])

    @unittest.skipUnless(SIMGRID, "SimGrid was not found")
    def test_simgrid_agrees(self):
        script, program = SIMGRID
        for *ranks, sizes, block in ((64, 8, (8192, 8192, 64), 64), (64, 16, (2048,) * 3, 32),
                                     (64, 16, (512, 512, 32768), 32)):
            seconds, sent = simulate(*ranks, sizes, block, "auto")
            expected = run([script, *ranks, program, *sizes, block, 1, "auto"])
            self.assertAlmostEqual(seconds / expected[0], 1, delta=0.05)
            self.assertEqual(sent, expected[1])


unittest.main(argv=sys.argv[:1])
