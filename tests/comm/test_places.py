"""OpenMP's places, under which GCC's runtime pins the main thread as soon as it is loaded."""

import os
import re
import subprocess
import unittest

from command import ONE_HOST, CommandTest

DROP_IN = os.environ["DROP_IN"]
RUNTIME = os.environ["OPENMP_RUNTIME"]
CPUS = sorted(os.sched_getaffinity(0))
SETTINGS = {"OMP_PLACES": "cores", "OMP_PROC_BIND": "true"}


def cpus_of_a_child(**variables):
    script = "grep Cpus_allowed_list /proc/self/status; true"
    return subprocess.check_output(["sh", "-c", script], env={**os.environ, **variables}, text=True)


@unittest.skipIf(len(CPUS) < 2, "needs two cores")
class PlacesTest(CommandTest):
    def threads(self, settings):
        output = self.weft("info", shell=f"unset OMP_NUM_THREADS; export {settings}",
                           environment=ONE_HOST).stdout
        return int(re.search(r"threads +(\d+) per rank", output)[1])

    def test_a_rank_counts_all_its_places(self):
        unbound = self.threads("OMP_PROC_BIND=false")
        if unbound == 1:
            self.skipTest("needs two cores")
        for name, value in SETTINGS.items():
            self.assertEqual(self.threads(f"{name}={value}"), unbound, name)
        self.assertEqual(self.threads(f"OMP_PLACES='{{{CPUS[0]}}}'"), 1)

    def test_a_preloaded_shell_hands_all_cores_on(self):
        for name, value in SETTINGS.items():
            self.assertEqual(cpus_of_a_child(LD_PRELOAD=DROP_IN, **{name: value}),
                             cpus_of_a_child(), name)

    @unittest.skipUnless(RUNTIME, "needs GCC's OpenMP")
    def test_a_host_with_openmp_of_its_own_stays_pinned(self):
        subprocess.run(["cc", "-shared", "-x", "c", "/dev/null", "-x", "none",
                        "-Wl,--no-as-needed", RUNTIME, "-o", "host.so"], check=True)
        pinned = cpus_of_a_child(LD_PRELOAD="./host.so", OMP_PLACES="threads")
        self.assertNotEqual(pinned, cpus_of_a_child())
        self.assertEqual(cpus_of_a_child(LD_PRELOAD=f"{DROP_IN} ./host.so", OMP_PLACES="threads"),
                         pinned)


if __name__ == "__main__":
    unittest.main()
