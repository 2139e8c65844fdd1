"""What the Python package does in a process of its own: reports, a strange MPI, exits, a device."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

import pandas

import weft
from command import ROOT, CommandTest


class Alone(CommandTest):
    def python(self, code, *options, ranks=1, **variables):
        return subprocess.run([ROOT / "scripts/launch", str(ranks), sys.executable, "-B", *options,
                               "-c", code], capture_output=True, text=True, timeout=100,
                              env={**os.environ, **variables})

    def test_both_formats_of_report_give_one_table(self):
        self.write_job({"name": "007", "notes": {"x": 1}, "sweep": {"size": [20, 30]}})
        for name in "r.jsonl", "r.csv":
            self.weft("job.json", "--report", name, ranks=2)
            cases = pandas.DataFrame(weft.read_report(name))
            self.assertEqual(list(cases["flops"]), [2 * 20 ** 3, 2 * 30 ** 3])
            self.assertEqual(list(cases.loc[0, ["job.name", "job.notes", "job.grid"]]),
                             ["007", {"x": 1}, [1, 2]])
            ranks = pandas.DataFrame(weft.read_report(name, ranks=True))
            self.assertEqual(dict(ranks.groupby("case_id")["flops"].sum()),
                             dict(zip(cases["case_id"], cases["flops"])))
        by_chance = {"disturbance", "final"}
        self.assertEqual(*([set(row) - by_chance for row in weft.read_report(name)]
                           for name in ("r.jsonl", "r.csv")))
        self.assertNotIn("mpi4py.MPI", sys.modules)
        with open("r.jsonl", "a") as file:
            file.write('{"schema":1,"ca')
        self.assertEqual(len(weft.read_report("r.jsonl")), 2)
        with self.assertRaisesRegex(ValueError, "line 1 of job.json is not a record"):
            weft.read_report("job.json")

    def test_released_reports(self):
        for folder in (ROOT / "tests/released").glob("[0-9]*"):
            self.assertEqual(*([row["job.name"] for row in weft.read_report(folder / name)]
                               for name in ("report.jsonl", "report.csv")))

    def test_an_mpi4py_on_another_mpi_is_refused(self):
        Path("other.c").write_text("""
            #include <stdio.h>
            int PMPI_Comm_dup(void) { return 0; }
            int MPI_Get_library_version(char *text) { return sprintf(text, "Other MPI 9, x"); }""")
        subprocess.run(["cc", "-shared", "-fPIC", "other.c", "-o", "other.so"], check=True)
        Path("mpi4py").mkdir()
        Path("mpi4py/__init__.py").touch()
        Path("mpi4py/util.py").write_text("pkl5 = None")
        Path("mpi4py/MPI.py").write_text("__file__ = './other.so'\nclass Comm: py2f = int\n"
                                         "COMM_WORLD = Comm()")
        self.assertRegex(self.python("import weft; weft.Context()").stderr,
                         r"ImportError: Weft is built on one MPI \(.*MPI.*\) and mpi4py on another "
                         r"\(Other MPI 9\)")

    def test_a_context_that_is_left_open_ends_quietly(self):
        result = self.python("import weft; a = weft.Context().zeros(300); b = (a @ a).local",
                             ranks=2)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_one_ranks_exception_leaves_the_with_block(self):
        result = self.python("import weft\nwith weft.Context() as context:\n"
                             "    a = context.zeros(300)\n    a @ a\n    1 / context.rank\n"
                             "    a @ a", "-m", "mpi4py", ranks=2)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("ZeroDivisionError", result.stderr)

    def test_ctrl_c_during_an_observed_call_is_not_lost(self):
        result = self.python("""if True:
            import _thread, threading, weft
            context = weft.Context()
            a = context.zeros(1000)
            context.observe(len)
            threading.Timer(0.1, _thread.interrupt_main).start()
            try:
                for _ in range(500):
                    weft.matmul(a[:500], a, a[500:])
            except KeyboardInterrupt:
                print("interrupted")""")
        self.assertEqual((result.stdout, result.stderr), ("interrupted\n", ""))

    def test_device(self):
        if not re.search("^opencl +0:", self.weft("info").stdout, re.M):
            self.skipTest("needs an OpenCL device")
        result = self.python("""if True:
            import numpy, weft
            x = numpy.random.default_rng(1).random((20, 20))
            with weft.Context(offload="all") as context:
                context.use("opencl")
                assert context.device == weft.devices("opencl")[context.device.number]
                a = weft.copy(context.scatter(x), context.zeros(20, on_device=True))
                same = context.wrap_on_device(*a.device_buffer(), 20, float)
                same *= 6
                same /= 3
                c = a @ a
                assert (c / 3).is_on_device and context.counters()["device_flops"] == 16000
                assert numpy.allclose(c.gather(), 4 * x @ x)
                del a, same, c
                context.use("cpu")
                context.use("opencl")
                left_over = context.zeros(20, on_device=True)""")
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
