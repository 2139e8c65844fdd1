"""The schema, the completion, the queue scripts, and the warnings about a launch."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from jsonschema import Draft7Validator

from command import ONE_HOST, ROOT, WEFT, CommandTest

DESCRIPTIONS = Path(os.environ["DESCRIPTIONS"])
SCHEMA = json.loads((DESCRIPTIONS / "job.schema.json").read_text())


def complete(*words):
    script = 'source "$0"; COMP_WORDS=(weft "$@"); COMP_CWORD=$#; _weft; echo "${COMPREPLY[@]}"'
    return set(subprocess.check_output(["bash", "-c", script, DESCRIPTIONS / "completion.bash",
                                        *words], text=True).split())


class SchemaTest(CommandTest):
    validator = Draft7Validator(SCHEMA)

    def assert_valid(self, key, value, expected=True):
        group, _, member = key.partition(".")
        for job in ({key: value}, {group: {member: value} if member else value},
                    {"sweep": {key: [value]}}):
            self.assertEqual(self.validator.is_valid(job), expected, job)

    def test_it_takes_what_the_manual_says(self):
        Draft7Validator.check_schema(SCHEMA)
        for key, right, wrong in (
                ("operation", "cholesky-solve", "lu"), ("type", "z", "int"),
                ("m", 2**40, 2**40 + 1), ("seed", 2**53 - 1, -1),
                ("alpha", [1, 2], [1]), ("grid", "auto", [0, 1]), ("a.block", [2, 3], 0),
                ("c.source", -1, -2), ("b.occupancy", 1, 1.5), ("memory_limit", "1.5 GiB", "much"),
                ("block_sizes", {"m": [0, 5]}, {"l": [5]}), ("retain_sparsity", True, 1),
                ("verify.file", "c.npy", ""), ("c.triangle", "both", "left")):
            self.assert_valid(key, right)
            self.assert_valid(key, wrong, False)
        self.assert_valid("verify", "none")
        self.assert_valid("a.same_as", "a", False)

    def test_examples_and_recorded_jobs_are_valid(self):
        for path in (ROOT / "configs").rglob("*.json"):
            self.validator.validate(json.loads(path.read_text()))
        record, = self.records({"$schema": "job.schema.json", "size": 3, "type": "z",
                                "alpha": [1, 2], "c.save": "c.npy"})
        self.validator.validate(record["job"])


class HabitTest(CommandTest):
    def test_completion_has_options_keys_and_words(self):
        commands = [], ["plan"], ["compare"], ["exec"]
        self.assertEqual({option for words in commands for option in complete(*words, "--")},
                         set(re.findall(r"--[\w-]+", self.weft("--help").stdout)))
        self.assertEqual(complete("--set", "a.fi"), {"a.file=", "a.fill=", "a.first_block="})
        self.assertEqual(complete("--set", "a.fill", "="), {"random", "zeros", "ones", "identity"})
        self.assertEqual(complete("--set", "backend", "=", "c"), {"cpu", "cuda"})
        Path("plain.json").touch()
        self.assertEqual(complete("pl"), {"plan", "plot", "plain.json"})

    def test_the_queue_scripts_resume_and_plot(self):
        """The launchers are stood in for by a script that drops their options."""
        for launcher in "srun", "mpirun":
            Path(launcher).write_text('#!/bin/sh\nwhile [ "$1" != weft ]; do shift; done\n"$@"\n')
            Path(launcher).chmod(0o755)
        self.write_job({"sweep": {"size": [4, 5]}}, "sweep.json")
        variables = {**os.environ, "PATH": f"{self.folder}:{Path(WEFT).parent}:/usr/bin:/bin",
                     "PBS_O_WORKDIR": str(self.folder), "OMP_NUM_THREADS": "1",
                     "SLURM_CPUS_PER_TASK": "1", "OMPI_MCA_ess_singleton_isolated": "1"}
        for script in "slurm.sh", "pbs.sh":
            subprocess.run(["bash", ROOT / "configs/queues" / script], env=variables, check=True,
                           stdout=subprocess.DEVNULL, timeout=120)
            self.assertEqual(len(self.read_report("sweep.jsonl")), 2)
            Path("sweep.html").unlink()

    def warnings(self, cores, ranks, shell=":"):
        shell += f"; export HWLOC_SYNTHETIC='core:{cores} pu:1'"
        return self.weft("--set", "size=4", ranks=ranks, shell=shell, environment=ONE_HOST).stderr

    def test_shared_and_unused_cores(self):
        self.assertRegex(self.warnings(2, 3), "share a core.*3 ranks on 2 cores.*ppr:2:node")
        confine = f"taskset -cp {min(os.sched_getaffinity(0))} $$ >/dev/null"
        self.assertRegex(self.warnings(2, 2, confine), "share a core.*--bind-to core")
        self.assertRegex(self.warnings(16, 1, "export OMP_NUM_THREADS=2"), "unused.*PE=16")
        self.assertNotIn("core", self.warnings(2, 1, "export OMP_NUM_THREADS=2"))

    def test_fallback_kernels(self):
        old = "export OPENBLAS_CORETYPE=Prescott"
        if not re.search(r"Prescott\nsimd +avx", self.weft("info", shell=old).stdout):
            self.skipTest("needs AVX2, and an OpenBLAS that chooses its kernels at run time")
        advice = re.search(r"fallback.*-x (OPENBLAS_CORETYPE=\w+)", self.warnings(1, 1, old))
        self.assertNotIn("fallback", self.warnings(1, 1, "export " + advice[1]))


if __name__ == "__main__":
    unittest.main()
