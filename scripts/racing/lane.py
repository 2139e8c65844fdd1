"""The processes of one contender: an mpirun of apps/racer, whose main.c describes the requests."""

import json
import os
import re
import resource
import select
import socket
import struct
import subprocess
import time
from pathlib import Path
from typing import Any

from racing.cases import Case
from racing.contenders import Contender
from racing.peers import Peers

PATIENCE_SECONDS = 120

# By default, idle OpenMP threads would spin far into the next contender's turn.
SPIN_MILLISECONDS = 20

VARIABLES = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
             "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
             "KMP_BLOCKTIME": str(SPIN_MILLISECONDS)}


class Dropout(Exception):
    """The contender failed, and its processes have ended."""


def limit_memory() -> None:
    """A greedy contender is to fail by itself, before the system kills another."""
    half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (half if most < 0 else min(half, most), most))


class Lane:
    def __init__(self, case: Case, contender: Contender, peers: Peers, build: Path, folder: Path):
        folder.mkdir()
        self.case = case
        self.libraries = peers.libraries
        self.log = folder / "log"
        self.ranks: list[socket.socket] = []
        self.baselines: dict[Path, int] = {}
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(folder / "socket"))
        self.listener.listen()
        (folder / "job.json").write_text(json.dumps({**case.job, **contender.keys}))
        binding = "core" if case.threads == 1 else "none"
        command = [peers.mpirun, "-np", case.ranks, "--bind-to", binding, *peers.loader,
                   build / "apps/racer/racer", folder / "socket", folder / "job.json",
                   *contender.arguments]
        variables = {**os.environ, **VARIABLES, "OMP_NUM_THREADS": str(case.threads),
                     **contender.variables}
        with self.log.open("w") as log:
            self.mpirun = subprocess.Popen(list(map(str, command)), env=variables, stdout=log,
                                           stderr=log, stdin=subprocess.DEVNULL,
                                           preexec_fn=limit_memory)

    def connect(self) -> None:
        while len(self.ranks) < self.case.ranks:
            self.ranks.append(self.await_any([self.listener]).accept()[0])

    def set_up(self) -> dict[str, str]:
        """Gives the MPI, BLAS and processor."""
        environment = self.ask(1)
        for rank in self.ranks:
            process_id, = struct.unpack("i", rank.getsockopt(socket.SOL_SOCKET,
                                                             socket.SO_PEERCRED, 4))
            process = Path(f"/proc/{process_id}")
            (process / "clear_refs").write_text("5")  # the peak starts anew
            self.baselines[process] = self.memory_bytes(process, "VmRSS")
            self.check_libraries(process)
        return environment

    def check_libraries(self, process: Path) -> None:
        maps = (process / "maps").read_text()
        for file in re.findall(r"/.*/lib(?:mpi\.so|(?:open|c)?blas).*", maps):
            if not Path(file).is_relative_to(self.libraries):
                self.close()
                raise Dropout(f"it loaded {file}, and not the MPI or BLAS in {self.libraries}")

    def memory_bytes(self, process: Path, field: str) -> int:
        try:
            return 1024 * int((process / "status").read_text().split(f"{field}:")[1].split()[0])
        except (OSError, IndexError) as error:
            raise self.drop_out() from error

    def peak_bytes(self) -> int:
        """What the calls have added to a rank's resident memory, at most."""
        return max(self.memory_bytes(process, "VmHWM") - baseline
                   for process, baseline in self.baselines.items())

    def ask(self, number: int) -> dict[str, Any]:
        try:
            for rank in self.ranks:
                rank.sendall(b"%d\n" % number)
            with self.await_any(self.ranks).makefile() as lines:
                reply: dict[str, Any] = json.loads(lines.readline())
        except (OSError, ValueError) as error:
            raise self.drop_out() from error
        if self.case.threads > 1:
            time.sleep(2 * SPIN_MILLISECONDS / 1000)
        return reply

    def await_any(self, sockets: list[socket.socket]) -> socket.socket:
        for _ in range(PATIENCE_SECONDS):
            if ready := select.select(sockets, [], [], 1)[0]:
                first: socket.socket = ready[0]
                return first
            if self.mpirun.poll() is not None:
                raise self.drop_out()
        self.close()
        raise Dropout(f"no answer within {PATIENCE_SECONDS} s")

    def drop_out(self) -> Dropout:
        self.close()
        lines = [line.strip() for line in self.log.read_text(errors="replace").splitlines()]
        telling = [line for line in lines if re.search("weft:|alloc|memory|signal|error", line,
                                                       re.IGNORECASE)]
        return Dropout(telling[0] if telling else f"exit status {self.mpirun.returncode}")

    def close(self) -> None:
        """A racer ends when its socket does."""
        for end in self.listener, *self.ranks:
            end.close()
        try:
            self.mpirun.wait(5)
        except subprocess.TimeoutExpired:
            self.mpirun.terminate()
            self.mpirun.wait()
