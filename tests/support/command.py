"""Running the weft command as a user does. CTest sets WEFT to the program."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WEFT = os.environ["WEFT"]

# An environment in which all ranks share a node, even under scripts/test-hosts.
ONE_HOST = {"OMPI_MCA_orte_default_dash_host": "localhost"}

# As a number of ranks: one, without a launcher, which starts several times as fast.
ALONE = 0


class CommandTest(unittest.TestCase):
    """Each test works in an empty folder, which is also the working directory."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def command(self, *arguments, ranks=1, shell=""):
        """`shell` is run in each rank's process before weft, for ulimit and the like."""
        wrapper = ["bash", "-c", shell + '; exec "$@"', "-"] if shell else []
        launcher = [ROOT / "scripts/launch", ranks] if ranks != ALONE else []
        return [str(part) for part in (*launcher, *wrapper, WEFT, *arguments)]

    def environment(self, variables):
        # Open MPI otherwise lingers for two seconds after any status but 0, and starts a daemon
        # for a rank that is alone.
        return {**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0",
                "OMPI_MCA_ess_singleton_isolated": "1", "HWLOC_PLUGINS_BLACKLIST": "hwloc_opencl",
                **variables}

    def weft(self, *arguments, ranks=1, status=0, stdin="", environment=None, shell=""):
        variables = self.environment(environment or {})
        result = subprocess.run(self.command(*arguments, ranks=ranks, shell=shell), input=stdin,
                                capture_output=True, text=True, timeout=120, env=variables)
        self.assertIn(result.returncode, status if isinstance(status, tuple) else (status,),
                      result.stdout[-300:] + result.stderr)
        return result

    def need_open_mpi(self, reason):
        if "Open MPI" not in self.weft("info").stdout:
            self.skipTest(reason)

    def write_job(self, job, name="job.json"):
        if not isinstance(job, (str, bytes)):
            job = json.dumps(job)
        Path(name).write_bytes(job.encode() if isinstance(job, str) else job)
        return name

    def forget_noise(self, name="report.jsonl"):
        """Removes the final and the watch's marks, so that the records' own times rank them."""
        quiet = {"final": [], "disturbance": 0, "probe_seconds": 0}
        Path(name).write_text("".join(json.dumps(record | quiet) + "\n"
                                      for record in self.read_report(name)))

    def read_report(self, name="report.jsonl"):
        return [json.loads(line) for line in Path(name).read_text().splitlines()]

    def read_cases(self, name):
        """The name, m and seed of each record, from either format."""
        if not name.endswith(".csv"):
            return [record["job"] for record in self.read_report(name)]
        with open(name, newline="") as file:
            return [{"name": row["job.name"], "m": int(row["job.m"]), "seed": int(row["job.seed"])}
                    for row in csv.DictReader(file, strict=True)]

    def records(self, job, *arguments, **settings):
        Path("report.jsonl").unlink(missing_ok=True)
        self.last = self.weft(self.write_job(job), "--report", "report.jsonl", *arguments,
                              **settings)
        return self.read_report()

    def assert_one_error(self, result, *words):
        # Open MPI 5 ends its own messages with a zero byte.
        errors = [line for line in result.stderr.replace("\0", "").splitlines()
                  if line.startswith("weft:") and not line.startswith("weft: warning:")]
        self.assertEqual(len(errors), 1, result.stderr)
        for word in words:
            self.assertIn(word, errors[0])

    def assert_refused(self, job, *words, arguments=(), status=2, ranks=2, **settings):
        with self.subTest(job=str(job)[:200], arguments=arguments):
            result = self.weft(self.write_job(job), *arguments, ranks=ranks, status=status,
                               **settings)
            self.assert_one_error(result, *words)
