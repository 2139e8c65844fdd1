"""The simulated cluster charges what it says. usage: test_model.py SIMULATE PROGRAM"""

import subprocess
import sys
import unittest

SIMULATE, PROGRAM = sys.argv[1:]


def simulate(ranks, *arguments):
    command = [SIMULATE, ranks, 1, PROGRAM, *arguments]
    output = subprocess.run(map(str, command), check=True, capture_output=True, text=True).stdout
    _, _, seconds, sent = output.split()
    return float(seconds), int(sent)


class ModelTest(unittest.TestCase):
    def test_flops_go_at_40_gflops(self):
        seconds, sent = simulate(1, 1000, 2000, 3000, 16, "auto")
        self.assertAlmostEqual(seconds, 2 * 1000 * 2000 * 3000 / 40e9, places=5)
        self.assertEqual(sent, 0)

    def test_bytes_go_no_faster_than_the_link(self):
        seconds, sent = simulate(4, 16, 16, 1 << 20, 8, "stationary-c")
        self.assertEqual(sent, 2 * 8 * (1 << 19) * 8)
        self.assertGreater(seconds, sent / 12.5e9 + sent / 10e9 / 2)


unittest.main(argv=sys.argv[:1])
