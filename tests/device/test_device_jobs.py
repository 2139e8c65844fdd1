"""Back ends as the command and the drop-in offer them."""

import csv
import ctypes.util
import os
import subprocess
import unittest

import numpy

from command import ROOT, WEFT, CommandTest

INFO = subprocess.run([ROOT / "scripts/launch", "1", WEFT, "info"], capture_output=True, text=True,
                      check=True).stdout
HAS_OPENCL = "opencl      0:" in INFO and "SMALL_TILES" in os.environ
OPENCL = {"LD_PRELOAD": os.environ.get("SMALL_TILES", "")}
FAKE_CUDA = {"LD_LIBRARY_PATH": os.environ.get("FAKE_CUDA", "")}
NO_DEVICES = {"CUDA_VISIBLE_DEVICES": "-1", "OCL_ICD_VENDORS": "/nonexistent"}

needs_opencl = unittest.skipUnless(HAS_OPENCL, "no OpenCL device")
needs_toolkit = unittest.skipUnless("FAKE_CUDA" in os.environ, "no CUDA toolkit")


def device_share(record):
    return sum(rank["device_flops"] for rank in record["ranks"]) / record["flops"]


class WithoutDevices(CommandTest):
    def test_a_missing_device_is_status_3_and_says_what_was_found(self):
        self.assert_refused({"size": 8, "backend": "cuda"}, "cannot use the cuda back end: ",
                            status=3, environment=NO_DEVICES)
        self.assert_refused({"size": 8}, "cannot use the opencl back end: ", status=3,
                            environment={**NO_DEVICES, "WEFT_BACKEND": "opencl"})

    def test_auto_and_cpu_run_and_the_job_overrides_the_variable(self):
        jobs = [{"size": 300, "backend": backend} for backend in ("auto", "cpu")]
        for record in self.records(jobs, environment={**NO_DEVICES, "WEFT_BACKEND": "cuda"}):
            self.assertEqual((record["job"]["backend"], device_share(record)), ("cpu", 0))

    def test_info_says_why(self):
        output = self.weft("info", environment={**NO_DEVICES, "WEFT_BACKEND": "cuda"}).stdout
        self.assertRegex(output, r"cuda +no device: .+\nopencl +no device: .+")

    def test_defaults_leave_the_case_id_alone(self):
        defaults = {"backend": "cpu", "device": "auto", "device_memory": "auto", "offload": "auto",
                    "residence": "host", "transport": "host"}
        identities = [self.records({"size": 8, **keys})[0]["case_id"]
                      for keys in ({}, defaults, {"offload": "all"})]
        self.assertEqual(identities[0], identities[1])
        self.assertNotEqual(identities[0], identities[2])
        self.assertIn("are ignored", self.last.stderr)

    def test_bad_variables(self):
        for name, value in (("WEFT_BACKEND", "gpu"), ("WEFT_DEVICE", "1x"),
                            ("WEFT_TRANSPORT", "rccl")):
            self.assert_refused({"size": 8}, f'{name} is "{value}"', environment={name: value},
                                ranks=1)


@needs_opencl
class OnOpencl(CommandTest):
    def test_results_against_numpy(self):
        generator = numpy.random.default_rng(1)
        a, b, c = (generator.uniform(-1, 1, shape) for shape in ((70, 90), (70, 50), (90, 50)))
        for name, values in zip("abc", (a, b, c)):
            numpy.save(name, values)
        job = {"a.file": "a.npy", "b.file": "b.npy", "c.file": "c.npy", "c.save": "{case}.npy",
               "trans_a": "T", "beta": 2, "block": 8, "repeat": 2, "backend": "opencl",
               "offload": "all", "sweep": {"residence": ["host", "device"],
                                           "device_memory": ["auto", "100KiB"]}}
        records = self.records(job, ranks=2, environment=OPENCL)
        self.assertEqual(len(records), 4)
        for record in records:
            numpy.testing.assert_allclose(numpy.load(record["case_id"] + ".npy"), a.T @ b + 2 * c,
                                          atol=1e-12)
            self.assertEqual(device_share(record), 1)
            self.assertIn(record["environment"]["device"], INFO)

    def test_size_decides_and_csv_takes_both(self):
        jobs = [{"size": 32, "backend": "cpu"}, {"size": 32}, {"size": 210}]
        self.weft(self.write_job(jobs), "--report", "r.csv",
                  environment={**OPENCL, "WEFT_BACKEND": "opencl"})
        with open("r.ranks.csv", newline="") as file:
            self.assertEqual([(row["device"], row["device_flops"]) for row in csv.DictReader(file)],
                             [("", "0"), ("0", "0"), ("0", str(2 * 210**3))])

    def test_refusals(self):
        job = {"size": 64, "backend": "opencl", "offload": "all"}
        self.assert_refused({**job, "device": 99}, "no opencl device 99", status=3)
        self.assert_refused({**job, "device_memory": 1000}, "device memory limit", status=3)


@needs_toolkit
class OnFakeCuda(CommandTest):
    def test_ranks_spread_over_devices_unless_the_job_names_one(self):
        jobs = [{"size": 350, "backend": "auto", **keys} for keys in ({}, {"device": 1})]
        spread, named = self.records(jobs, ranks=4, environment=FAKE_CUDA)
        self.assertEqual([rank["device"] for rank in spread["ranks"]], [0, 1, 0, 1])
        self.assertEqual([rank["device_name"] for rank in named["ranks"]], ["Fake B"] * 4)
        self.assertEqual((spread["job"]["backend"], device_share(spread)), ("cuda", 1))

    def test_the_output_names_the_device(self):
        result = self.weft("--set", "size=300", "--set", "backend=cuda", environment=FAKE_CUDA)
        self.assertIn("cuda 0, Fake A; devices did 100% of the flops", result.stdout)

    def test_a_device_error_is_one_line(self):
        self.assert_refused({"size": 300, "backend": "cuda"}, "Fake A", "cublasDgemm", status=3,
                            environment={**FAKE_CUDA, "FAKE_CUDA_MODE": "FAULT"})
        self.assert_refused({"size": 30, "backend": "cuda", "residence": "device"},
                            "cuLaunchKernel", status=3, ranks=1, environment=FAKE_CUDA)

    def test_auto_leaves_to_the_processor_what_the_device_cannot_do(self):
        dense = {"size": 300, "backend": "auto"}
        sparse = {**dense, "storage": "block-sparse", "block_sizes": [25], "offload": "all"}
        for mode, jobs, expected in (("BUSY", [dense, sparse], [("cpu", 0)] * 2),
                                     ("DROPPED NO_GEMM", [dense, sparse], [("cpu", 0)] * 2),
                                     ("DROPPED", [dense, sparse], [("cuda", 1), ("cuda", 0)]),
                                     ("NO_HANDLE", [dense], [("cuda", 0)]),
                                     ("NO_GEMM", [dense], [("cuda", 0)])):
            with self.subTest(mode):
                records = self.records(jobs, ranks=2, environment={
                    **FAKE_CUDA, "FAKE_CUDA_MODE": mode, "WEFT_DEVICE_VERBOSE": "1"})
                self.assertEqual([(record["job"]["backend"], device_share(record))
                                  for record in records], expected)
                self.assertIn("leaves work to the processor: ", self.last.stderr)

    @unittest.skipUnless("COMPARISON" in os.environ, "no ScaLAPACK")
    def test_the_drop_in_follows_the_variables(self):
        def compare(**variables):
            environment = {**os.environ, **FAKE_CUDA, "OMPI_MCA_odls_base_sigkill_timeout": "0",
                           "WEFT_BACKEND": "cuda", "WEFT_OFFLOAD": "all", **variables}
            return subprocess.run([ROOT / "scripts/launch", "2", os.environ["COMPARISON"], "200"],
                                  env=environment, capture_output=True, text=True, timeout=120)

        result = compare()
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(compare(FAKE_CUDA_MODE="FAULT").stderr, "weft: P[A-Z2]+: cuda device")


def fake_cuda(*folders, mode="MANY", aware=False):
    root = os.environ["FAKE_CUDA"]
    return {"LD_LIBRARY_PATH": ":".join(f"{root}/{name}" for name in (".", "kernels", *folders)),
            "FAKE_CUDA_MODE": mode, "LD_PRELOAD": f"{root}/libfake_aware_mpi.so" if aware else ""}


@needs_toolkit
class Transports(CommandTest):
    JOB = {"size": 120, "block": 16, "backend": "cuda", "residence": "device"}

    def test_results_and_traffic_equal_the_hosts(self):
        generator = numpy.random.default_rng(2)
        a, b = (generator.uniform(-1, 1, shape) for shape in ((70, 90), (70, 50)))
        numpy.save("a", a)
        numpy.save("b", b)
        job = {"a.file": "a.npy", "b.file": "b.npy", "c.save": "{case}.npy", "trans_a": "T",
               "block": 8, "backend": "cuda", "residence": "device",
               "sweep": {"transport": ["host", "mpi", "nccl"]}}
        records = self.records(job, ranks=4, environment=fake_cuda("nccl", aware=True))
        self.assertEqual([record["job"]["transport"] for record in records],
                         ["host", "mpi", "nccl"])
        for record in records:
            numpy.testing.assert_allclose(numpy.load(record["case_id"] + ".npy"), a.T @ b,
                                          atol=1e-12)
            self.assertEqual([rank["bytes_sent"] for rank in record["ranks"]],
                             [rank["bytes_sent"] for rank in records[0]["ranks"]])

    @unittest.skipIf(ctypes.util.find_library("nccl"), "NCCL is installed")
    def test_without_nccl(self):
        self.assert_refused({**self.JOB, "transport": "nccl"}, "needs NCCL", "libnccl.so.2",
                            status=3, environment=fake_cuda())
        self.assert_refused(self.JOB, "needs NCCL", status=3,
                            environment={**fake_cuda(), "WEFT_TRANSPORT": "nccl"})

    def test_an_mpi_that_says_nothing_of_gpus(self):
        environment = fake_cuda(aware=True, mode="UNAWARE")
        self.assert_refused({**self.JOB, "transport": "mpi"}, "needs a GPU-aware MPI", status=3,
                            environment=environment)

    def test_nccl_needs_a_gpu_for_each_rank(self):
        job = {**self.JOB, "transport": "nccl"}
        self.assert_refused({**job, "device": 1}, "one of 2 that share Fake B", status=3,
                            environment=fake_cuda("nccl"))
        self.assert_refused(job, "ncclCommInitRank failed", status=3,
                            environment=fake_cuda("nccl", mode="NO_PEERS"))

    def test_one_device_that_fails_leaves_none_waiting(self):
        for transport in ("mpi", "nccl"):
            self.assert_refused({**self.JOB, "transport": transport}, "Fake B", "cublasDgemm",
                                status=3, ranks=4,
                                environment=fake_cuda("nccl", mode="MANY LAME", aware=True))

    def test_messages_count_as_device_memory(self):
        job = {**self.JOB, "size": 400, "transport": "nccl"}
        roomy, tight = self.records({**job, "sweep": {"device_memory": ["auto", "600KiB"]}},
                                    ranks=2, environment=fake_cuda("nccl"))
        self.assertGreater(*(record["ranks"][0]["messages_sent"] for record in (tight, roomy)))
        self.assert_refused({**job, "device_memory": 1000}, "device memory limit", status=3,
                            environment=fake_cuda("nccl"))

    @needs_opencl
    def test_opencl_has_no_direct_transport(self):
        job = {**self.JOB, "backend": "opencl", "transport": "nccl"}
        self.assert_refused(job, "needs a cuda device", status=3,
                            environment={**fake_cuda("nccl"), **OPENCL})


if __name__ == "__main__":
    unittest.main()
