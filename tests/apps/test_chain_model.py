"""After any history of a chain, resuming gives the files of one clean run, or changes nothing."""

import os
import random
import subprocess
import unittest
from pathlib import Path

import numpy as np

from command import ALONE, CommandTest

NAMES = "stuvw"
CHAINS = int(os.environ.get("WEFT_TEST_CHAINS", 12))


def random_case(draw):
    a, b, c = (draw.choice(NAMES) + ".npy" for _ in range(3))
    case = {"a.file": a, "c.save": c, "alpha": draw.choice([2, 3])}
    case.update({"b.file": b} if draw.random() < 0.3 else {"operation": "transpose"})
    return {**case, "c.file": c, "beta": 1} if draw.random() < 0.5 else case


def clean_run(jobs, sources):
    files = dict(sources)
    for job in jobs:
        a = files[job["a.file"]]
        result = job["alpha"] * (a @ files[job["b.file"]] if "b.file" in job else a.T)
        files[job["c.save"]] = result + files[job["c.file"]] if "c.file" in job else result
    return files


def sources_of(jobs):
    sources, saved = set(), set()
    for job in jobs:
        sources |= {job[key] for key in job if key.endswith(".file")} - saved
        saved.add(job["c.save"])
    return sorted(sources)


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir() if ".part" not in path.name}


class ModelTest(CommandTest):
    def resume(self, jobs, ranks=ALONE, kill_at=None):
        killing = {} if kill_at is None else {"LD_PRELOAD": os.environ["KILLER"],
                                              "KILL_AT": str(kill_at)}
        self.write_job(jobs)
        before = snapshot()
        self.last = subprocess.run(
            self.command("job.json", "--report", self.report, "--resume", ranks=ranks),
            env=self.environment(killing), capture_output=True, text=True, timeout=120)
        if self.last.returncode == 2:
            self.assertRegex(self.last.stderr, "restore the file")
            self.assertEqual(snapshot(), before)
        return self.last.returncode

    def assert_clean(self, jobs, sources):
        for name, values in clean_run(jobs, sources).items():
            np.testing.assert_allclose(np.load(name), values, rtol=1e-12, err_msg=name)

    def edit(self, name):
        """As cp -p would with a file of the same size and time."""
        facts = os.stat(name) if os.path.exists(name) else None
        values = self.values.uniform(2, 3, (2, 2))
        np.save(name, values)
        if facts:
            os.utime(name, ns=(facts.st_atime_ns, facts.st_mtime_ns))
        return values

    def start(self, seed, jobs):
        self.report = "r.csv" if seed % 2 else "r.jsonl"
        self.values = np.random.default_rng(seed)
        Path(str(seed)).mkdir()
        os.chdir(str(seed))
        return {name: self.edit(name) for name in sources_of(jobs)}

    def check_history(self, seed):
        draw = random.Random(seed)
        jobs = [random_case(draw) for _ in range(draw.randint(2, 5))]
        sources = self.start(seed, jobs)
        is_disturbed = False
        broken = draw.randrange(2 * len(jobs))
        if broken < len(jobs):
            overflowing = [{**job, "alpha": 1e308} if job is jobs[broken] else job for job in jobs]
            self.assertEqual(self.resume(overflowing), 1)
        for _ in range(6):
            event = draw.choice(["kill", "kill", "kill", "delete", "edit", "ranks", "finish"])
            name = draw.choice(sorted(clean_run(jobs, sources)))
            if event == "edit" or (event == "delete" and name not in sources):
                is_disturbed = True
                if event == "delete":
                    Path(name).unlink(missing_ok=True)
                elif name in sources:
                    sources[name] = self.edit(name)
                else:
                    self.edit(name)
                continue
            status = self.resume(jobs, 2 if event == "ranks" else ALONE,
                                 draw.randrange(8) if event == "kill" else None)
            self.assertIn(status, (0, -9, 2) if is_disturbed else (0, -9), self.last.stderr)
            if status == 0:
                self.assert_clean(jobs, sources)
        if self.resume(jobs) != 2 or not is_disturbed:
            self.assert_clean(jobs, sources)
            before = snapshot()
            self.assertEqual(self.resume(jobs), 0)
            self.assertEqual(snapshot(), before)

    def test_random_histories(self):
        for seed in range(70, 70 + CHAINS):
            with self.subTest(seed=seed):
                self.check_history(seed)
            os.chdir(self.folder)

    def test_a_kill_at_each_point(self):
        update = {"operation": "transpose", "alpha": 1, "beta": 1, "c.file": "x.npy",
                  "c.save": "x.npy"}
        jobs = [{"operation": "transpose", "alpha": 1, "a.file": "x.npy", "c.save": "t.npy"},
                {**update, "a.file": "t.npy"}, {**update, "a.file": "t.npy"}]
        for point in range(11):
            sources = self.start(point, jobs)
            self.assertEqual(self.resume(jobs, kill_at=point), -9 if point < 10 else 0)
            self.assertEqual(self.resume(jobs), 0)
            self.assert_clean(jobs, sources)
            self.assertEqual(list(Path().glob("*.part*")), [])
            os.chdir(self.folder)


if __name__ == "__main__":
    unittest.main()
