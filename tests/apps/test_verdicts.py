"""No false alarm on awkward data, no pass for a wrong result, and a word where a check cannot tell.

For a longer run, WEFT_TEST_K sets the longest sums, and WEFT_TEST_JOBS counts the random jobs."""

import os
import random
import unittest

import numpy as np

from command import CommandTest

LONGEST = int(float(os.environ.get("WEFT_TEST_K", 100_000)))
JOBS = int(os.environ.get("WEFT_TEST_JOBS", 300))
RANDOM = np.random.default_rng(5)
SPARSE = {"storage": "block-sparse", "block_sizes": [4]}
DEEP_BLOCKS = {**SPARSE, "block_sizes": {"m": [4], "n": [4], "k": [64]}}
FILES = {"a.file": "a.npy", "b.file": "b.npy"}


def awkward_pairs(k):
    """Each is a 5 x k and a k x 6 matrix."""
    a, b = RANDOM.uniform(-1, 1, (5, k)), RANDOM.uniform(-1, 1, (k, 6))
    place = np.arange(k)[:, None]
    inner = 10 ** RANDOM.uniform(-6, 6, k)
    waves = np.cos(2 * np.pi * (place + 0.5) * np.arange(1, 7) / k)
    yield "signed", a, b
    yield "positive", abs(a), abs(b)
    yield "constant", np.full_like(a, 0.1), np.full_like(b, 0.7)
    yield "cancelling by halves", abs(a), np.where(place < k // 2, 1, -1) * abs(b)
    yield "cancelling by blocks", abs(a), (-1) ** (place // 64) * abs(b)
    yield "cancelling by turns", abs(a), (-1) ** place * abs(b)
    yield "orthogonal", waves.T[:5], waves
    yield "scaled outside", a * np.logspace(-9, 9, 5)[:, None], b * np.logspace(6, -6, 6)
    yield "scaled inside", a * inner, b / inner[:, None]
    yield "one large term", a * np.where(place.T == 0, 1e4, 1), abs(b)


def random_job(seed):
    draw = random.Random(seed)
    job = {"seed": seed, "type": draw.choice("sdcz"), "verify": draw.choice(["probe", "scalapack"]),
           "m": draw.randint(1, 60), "n": draw.randint(1, 60), "k": int(2000 ** draw.random()),
           "trans_a": draw.choice("NTC"), "trans_b": draw.choice("NTC"),
           "grid": draw.choice([[1, 2], [2, 1]]), "a.fill": draw.choice(["random", "ones"])}
    for key in "alpha", "beta":
        scalar = [draw.uniform(-1, 1) * 10 ** draw.randint(-4, 4) for _ in range(2)]
        job[key] = draw.choice([0, 1, scalar[0], scalar if job["type"] in "cz" else scalar[1]])
    if draw.random() < 0.5:
        return {**job, "block": draw.randint(1, 40), "b.fill": draw.choice(["random", "ones"]),
                "c.offset": [draw.randint(0, 3), draw.randint(0, 3)]}
    return {**job, "storage": "block-sparse", "block_sizes": draw.sample(range(24), 2),
            "b.occupancy": draw.random(), "filter_eps": draw.choice([0, 0, 1e-6])}


class VerdictTest(CommandTest):
    def test_random_jobs_stay_well_within_the_tolerance(self):
        for record in self.records([random_job(seed) for seed in range(JOBS)], ranks=2,
                                   status=(0, 5)):
            self.assertLess(record["verify"]["error"], record["verify"]["tolerance"] / 2, record)

    def test_right_results_pass_on_awkward_data(self):
        jobs = []
        for k in 1, 30, LONGEST:
            for name, a, b in awkward_pairs(k):
                for dtype in "float32", "complex128":
                    phase = 0.6 + 0.8j if dtype == "complex128" else 1
                    left, right = (a * phase).astype(dtype), b.astype(dtype)
                    files = {key: f"{key[0]} {name} {k} {dtype}.npy"
                             for key in ("a.file", "b.file", "verify.file")}
                    for path, matrix in zip(files.values(), (left, right, left @ right)):
                        np.save(path, matrix)
                    by_file = {"file": files.pop("verify.file")}
                    jobs += [{"name": name, **files, **storage, "verify": verify}
                             for storage in ({"block": 64}, DEEP_BLOCKS)
                             for verify in ("probe", "scalapack", by_file)]
        for record in self.records(jobs, ranks=2, status=5):
            name, storage = record["job"]["name"], record["job"]["storage"]
            if name in ("signed", "positive", "scaled outside") or (
                    name, storage) == ("scaled inside", "dense"):
                self.assertTrue(record["verify"]["conclusive"], record)

    def test_zeros_fail_at_the_longest_sums(self):
        np.save("zeros.npy", np.zeros((4, 4), "f4"))
        record, = self.records({"type": "float32", "size": 4, "k": 10**7,
                                "verify.file": "zeros.npy"}, ranks=2, status=1)
        self.assertGreater(record["verify"]["error"], 100 * record["verify"]["tolerance"])

    def test_awkward_data_hides_no_missing_terms(self):
        jobs = []
        for name, a, b in awkward_pairs(20000):
            files = {key: f"{key[0]} {name}.npy" for key in ("a.file", "b.file", "verify.file")}
            for path, matrix in zip(files.values(), (a, b, a[:, 2:] @ b[2:])):
                np.save(path, matrix)
            jobs += [{"name": name, **files, **storage} for storage in ({}, DEEP_BLOCKS)]
        for record in self.records(jobs, ranks=2, status=1):
            self.assertEqual(record["status"], "failed", record["job"]["name"])

    def test_a_weak_check_says_so(self):
        a, b = RANDOM.uniform(-1, 1, (2, 40, 40)).astype("f4")
        for name, matrix in ("a", a), ("b", b), ("product", a @ b):
            np.save(name + ".npy", matrix)
        residual = {**FILES, "c.file": "product.npy", "beta": -1}
        jobs = [FILES, residual, {**residual, "verify": "scalapack"}, {**residual, **SPARSE},
                {**FILES, "verify": {"file": "product.npy", "tolerance": 0.5}},
                {"size": 9, "a.fill": "zeros"}]
        verdicts = [record["verify"] for record in self.records(jobs, ranks=2, status=5)]
        self.assertEqual([verdict["conclusive"] for verdict in verdicts],
                         [True, False, False, False, False, True])
        self.assertEqual(self.last.stdout.count("INCONCLUSIVE by"), 4)
        self.assertEqual(self.last.stdout.count("passed by"), 2)
        self.assertIn("too weak to tell", self.last.stderr)
        for report in "report.jsonl", "r.csv", "r.csv":
            self.assertIn("inconclusive for 4 of",
                          self.weft("job.json", "--report", report, "--resume", ranks=2,
                                    status=5).stdout)

    def test_the_record_says_how_much_nan_hid(self):
        a, b = RANDOM.uniform(-1, 1, (2, 64, 64))
        np.save("a.npy", a)
        np.save("b.npy", b)
        a[3, 9] = b[5, 7] = np.nan
        np.save("nan-a.npy", a)
        np.save("nan-b.npy", b)
        records = self.records([{**FILES, **storage, f"{name}.file": f"nan-{name}.npy"}
                                for storage in ({}, SPARSE) for name in "ab"], ranks=2, status=5)
        self.assertEqual([(r["verify"]["checked"], r["verify"]["conclusive"]) for r in records],
                         [(63 / 64, True), (0, False), (15 / 16, True), (15 / 16, True)])
        for words in "passed by probe on 98.4% of C", "INCONCLUSIVE by probe on 0% of C":
            self.assertIn(words, self.last.stdout)
        for words in "cannot check 64 of 64 rows", "cannot check 6.25% of C":
            self.assertIn(words, self.last.stderr)

    def test_nan_in_a_sparse_product(self):
        a, b = RANDOM.uniform(-1, 1, (2, 16, 16))
        a[8:, 4:8] = 0
        right = a @ b
        right[:8, 7] = b[5, 7] = np.nan
        wrong, stray = right.copy(), right.copy()
        wrong[2, 6] += 1e-9
        stray[2, 12] = np.nan
        for name, matrix in dict(a=a, b=b, right=right, wrong=wrong, stray=stray).items():
            np.save(name + ".npy", matrix)
        checks = ["scalapack", *({"file": name + ".npy"} for name in ("right", "wrong", "stray"))]
        records = self.records([{**FILES, **SPARSE, "verify": verify} for verify in checks],
                               ranks=2, status=1)
        self.assertEqual([record["status"] for record in records], ["ok", "ok", "failed", "failed"])
        self.assertEqual([record["verify"]["checked"] for record in records[:2]], [1 - 8 / 256, 1])


if __name__ == "__main__":
    unittest.main()
