"""Files that several ranks or runs write, on a local disk and under nfs_stand_in.c."""

import collections
import fcntl
import gzip
import json
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest

NFS, FUSE, SMB, LUSTRE, EXT4 = "6969", "65735546", "fe534d42", "0bd00bd0", "ef53"
PAGE = 4096
ENDINGS = "npy", "bin", "mtx", "mtx.gz", "txt"


def mounted(kind=NFS, **settings):
    """What a rank's shell does to see that type of file system."""
    variables = {"LD_PRELOAD": "$NFS_STAND_IN", "NFS_TYPE": kind, "NFS_LOG": "log", **settings}
    return "export " + " ".join(f"{name}={value}" for name, value in variables.items())


def take_log():
    """For each unfinished file, the (action, process, offset, bytes) in their order."""
    files = collections.defaultdict(list)
    for line in Path("log").read_text().splitlines():
        action, *numbers, name = line.split(maxsplit=4)
        files[name].append((action, *map(int, numbers)))
    Path("log").unlink()
    return list(files.values())


def shared_pages(events):
    writers = collections.defaultdict(set)
    for action, process, offset, length in events:
        if action == "write":
            for page in range(offset // PAGE, (offset + length - 1) // PAGE + 1):
                writers[page].add(process)
    return [page for page, processes in writers.items() if len(processes) > 1]


class SaveTest(CommandTest):
    def save(self, shell, endings=("npy",), storages=("dense",), shape=(203, 171)):
        """Returns the contents of the files, and what was done to them."""
        matrix = np.random.default_rng(3).uniform(-1, 1, shape)
        np.save("a.npy", matrix.T)
        names = {f"{storage}.{ending}": storage for storage in storages for ending in endings}
        self.records([{"operation": "transpose", "a.file": "a.npy", "storage": storage,
                       "verify": "none", "c.save": name} for name, storage in names.items()],
                     ranks=3, shell=shell)
        np.testing.assert_array_equal(np.load("dense.npy"), matrix)
        files = take_log()
        self.assertEqual(len(files), len(names))
        return [(gzip.decompress if name.endswith("gz") else bytes)(Path(name).read_bytes())
                for name in names], files

    def test_no_page_has_two_writers_on_nfs(self):
        storages = "dense", "block-sparse"
        expected, files = self.save(mounted(LUSTRE), ENDINGS, storages)
        self.assertTrue(all(map(shared_pages, files)))
        contents, files = self.save(mounted(NFS), ENDINGS, storages)
        self.assertEqual(list(map(shared_pages, files)), [[]] * len(files))
        self.assertEqual(contents, expected)

    def test_nor_on_others_nor_where_one_rank_is_the_server(self):
        rank = "${PMIX_RANK:-$PMI_RANK}"
        server = f"{mounted(NFS)}; [ {rank} != 0 ] || NFS_TYPE={EXT4}"
        for shell, shape in (mounted(FUSE), (5, 2)), (mounted(SMB), (9, 9)), (server, (1700, 1001)):
            _, (events,) = self.save(shell, shape=shape)
            self.assertEqual(len({process for _, process, _, _ in events}), 1)

    def test_only_what_replaces_a_file_waits_for_the_disk(self):
        _, (events,) = self.save(mounted(EXT4))
        self.assertNotIn("sync", [event[0] for event in events])
        for kind in EXT4, NFS:
            _, (events,) = self.save(mounted(kind))
            self.assertEqual(events[-1][0], "rename")
            last_actions = {process: action for action, process, _, _ in events[:-1]}
            self.assertEqual(set(last_actions.values()), {"sync"})

    def test_a_failure_of_the_one_writer_reaches_all(self):
        Path("c.npy").write_text("earlier")
        for shell in mounted(NFS_QUOTA=9000), mounted() + "; ulimit -f 12000":
            self.assert_refused({"operation": "transpose", "size": 1500, "c.save": "c.npy"},
                                "c.npy", "cannot write", status=3, shell=shell)
            self.assertEqual([path.read_text() for path in Path().glob("c.npy*")], ["earlier"])


class ReportTest(CommandTest):
    def start(self, name, count, *arguments):
        job = {"name": name, "size": 2, "sweep": {"seed": {"from": 1, "to": count, "step": 1}}}
        session = self.folder / name
        session.mkdir()
        run = subprocess.Popen(
            self.command(self.write_job(job, name + ".json"), "--report", "r.jsonl", "--quiet",
                         *arguments, shell=f"echo $$ >{name}.pid; {mounted()}"),
            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            env={**os.environ, "OMPI_MCA_orte_tmpdir_base": str(session),
                 "PRTE_MCA_prte_tmpdir_base": str(session)})
        self.addCleanup(run.terminate)
        return run

    def wait_until(self, condition, run):
        while not condition():
            self.assertIsNone(run.poll())
            time.sleep(0.01)

    def finish(self, run, status=0):
        errors = run.communicate(timeout=120)[1]
        self.assertEqual(run.returncode, status, errors)
        return errors

    def test_two_runs_mend_a_torn_report_once(self):
        record, = self.records({"size": 2, "name": "old"})
        line = json.dumps(record, separators=(",", ":")) + "\n"
        Path("r.jsonl").write_text(line * 20000 + line[:99])
        runs = [self.start(name, 1000) for name in "ab"]
        self.assertEqual("".join(map(self.finish, runs)).count("incomplete"), 1)
        self.assertEqual(collections.Counter(case["name"] for case in self.read_cases("r.jsonl")),
                         {"old": 20000, "a": 1000, "b": 1000})

    def test_a_run_holds_its_report_and_mends_what_another_tears(self):
        report = Path("r.jsonl")
        report.touch()
        run = self.start("a", 100000)
        self.wait_until(lambda: report.stat().st_size > 0, run)
        rank = int(Path("a.pid").read_text())
        os.kill(rank, signal.SIGSTOP)
        try:
            self.assertIn("another run is writing", self.finish(self.start("b", 1, "--resume"), 3))
        finally:
            os.kill(rank, signal.SIGCONT)
        with open(report, "a") as file:
            # As a run that is killed in its turn.
            fcntl.lockf(file, fcntl.LOCK_EX, 1, 2**48 + 2)
            file.write('{"schema":1,"case_id":"c')
            file.flush()
            size = report.stat().st_size
        self.wait_until(lambda: report.stat().st_size > size, run)
        os.kill(rank, signal.SIGUSR1)
        self.assertIn("incomplete", self.finish(run, 4))
        seeds = [case["seed"] for case in self.read_cases("r.jsonl")]
        self.assertEqual(seeds, list(range(1, len(seeds) + 1)))

    def test_a_full_disk_that_shows_late(self):
        job = {"size": 2, "sweep": {"seed": list(range(20))}}
        for option, name in ("--report", "r.jsonl"), ("--report", "r.csv"), ("--trace", "t.json"):
            self.assert_refused(job, name, "quota", arguments=(option, name), status=3, ranks=1,
                                shell=mounted(NFS_QUOTA=3000))
        self.assertGreater(len(self.read_report("r.jsonl")), 0)

    def test_a_run_without_locks_says_so(self):
        self.assertEqual(len(self.records({"size": 2}, shell=mounted(NFS_NO_LOCKS=1))), 1)
        self.assertIn("report.jsonl: cannot lock it", self.last.stderr)


if __name__ == "__main__":
    unittest.main()
