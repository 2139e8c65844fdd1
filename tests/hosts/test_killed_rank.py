"""A rank that is killed ends the job, and nothing is left behind. Under scripts/test-hosts, the
first and the last rank are on different hosts."""

import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import CommandTest

RANKS = 4

# Open MPI's mpirun removes its files after a kill, and MPICH's does not.
LEFT_BY_MPICH = ("/dev/shm/mpich_shm_", "/dev/shm/ucx_shm_")


def shared_memory_of(pids):
    """The files in /dev/shm, and the numbers of the System V segments, that processes map."""
    maps = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in pids)
    return set(re.findall(r" (/dev/shm/\S+)", maps)), set(re.findall(r"(\d+) +/SYSV", maps))


def existing_segments():
    return {line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()}


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


class KilledRankTest(CommandTest):
    def wait_until(self, condition, what):
        end = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), end, what)
            time.sleep(0.002)

    def kill_rank(self, victim, job, is_ready):
        """Kills the rank once `is_ready` holds, and the ranks share memory through Weft."""
        pid_files = [Path(f"{rank}.pid") for rank in range(RANKS)]
        for file in pid_files:
            file.write_text("")
        run = subprocess.Popen(
            self.command(self.write_job(job), "--report", "report.jsonl", ranks=RANKS,
                         shell="echo $$ >${OMPI_COMM_WORLD_RANK-$PMI_RANK}.pid"),
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"})
        self.addCleanup(run.terminate)
        self.wait_until(lambda: all(file.read_text() for file in pid_files), "no start")
        pids = [int(file.read_text()) for file in pid_files]
        self.wait_until(lambda: is_ready() and len(shared_memory_of(pids)[1]) >= RANKS, "not ready")
        files, segments = shared_memory_of(pids)
        self.assertLessEqual(segments, existing_segments())

        os.kill(pids[victim], signal.SIGKILL)
        self.assertNotEqual(run.wait(60), 0)
        self.wait_until(lambda: not any(map(is_running, pids)), "ranks are left")
        self.wait_until(lambda: not segments & existing_segments(), "segments are left")
        for file in files:
            if file.startswith(LEFT_BY_MPICH):
                Path(file).unlink(missing_ok=True)
        self.wait_until(lambda: not any(map(os.path.exists, files)), f"one of {files} is left")
        self.assertEqual(self.read_report(), [])

    def test_while_multiplying(self):
        job = {"size": 300, "grid": [2, 2], "block": 16, "repeat": 10**6, "c.save": "c.npy"}
        self.kill_rank(-1, job, Path("report.jsonl").exists)
        self.assertEqual(list(Path().glob("c.npy*")), [])

    def test_while_saving(self):
        saved = Path("saved")
        saved.mkdir()
        (saved / "c.mtx.gz").write_text("an earlier result")
        Path("link.mtx.gz").symlink_to("saved/c.mtx.gz")
        # Compressed text takes seconds to write.
        job = {"m": 2000, "n": 2000, "k": 64, "grid": [2, 2], "block": 16, "verify": "none"}
        for victim, name in (0, "link.mtx.gz"), (-1, "saved/new one.mtx.gz"):
            self.kill_rank(victim, {**job, "c.save": name}, lambda: any(saved.glob("*.part")))
            self.wait_until(lambda: os.listdir(saved) == ["c.mtx.gz"], "a partial file is left")
            self.assertEqual((saved / "c.mtx.gz").read_text(), "an earlier result")


if __name__ == "__main__":
    unittest.main()
