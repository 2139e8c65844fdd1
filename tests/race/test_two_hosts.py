"""scripts/two-hosts, and the race across its link."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from command import ROOT
from race_command import RacingTest


def two_hosts(*arguments, **variables):
    return subprocess.run([ROOT / "scripts/two-hosts", *arguments], capture_output=True, text=True,
                          timeout=60, env={**os.environ, **variables})


class TwoHostsTest(RacingTest):
    def test_each_host_has_a_rank_a_core_and_the_rate(self):
        lines = two_hosts(
            "40mbit", "-x", "OPTION=b", "sh", "-c",
            "echo $(hostname) $VARIABLE$OPTION $(taskset -cp $$) $(tc qdisc show dev cable)",
            VARIABLE="a").stdout
        found = sorted(re.findall(r"^(\w+) ab .*list: (\d+) .* rate 40Mbit", lines, re.M))
        self.assertEqual([host for host, _ in found], ["first", "second"], lines)
        self.assertNotEqual(found[0][1], found[1][1])

    def test_what_is_missing_is_named(self):
        Path("bash").symlink_to(shutil.which("bash"))
        for rate, path, cause in ("1600", os.environ["PATH"], "like 1600mbit"), \
                                 ("1gbit", str(self.folder), "install iproute2"):
            result = two_hosts(rate, "true", PATH=path)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)

    def test_a_case_runs_across_the_link(self):
        self.need_scalapack()
        self.race("link", "--link", "1gbit", "--case", "pdpotrf L.*1x2", "--shrink", "10",
                  "--set", "repeat=1")
        result, = self.read_report("results.jsonl")
        self.assertEqual(set(result["values"]), {"Weft", "drop-in", "limit", "link", "ScaLAPACK"})
        record, = self.read_report()
        self.assertEqual([rank["host"] for rank in record["ranks"]], ["first", "second"])
        self.assertEqual(record["job"]["notes"]["link_bytes"], 300 * 300 // 4 * 8)
        self.assertIn("| drop-in/bound |", Path("link-solvers-1gbit.md").read_text())


if __name__ == "__main__":
    refusal = two_hosts("1gbit", "true").stderr
    if "two-hosts: " in refusal:
        print(refusal)
        sys.exit(77)
    unittest.main()
