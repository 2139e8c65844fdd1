"""What one multiply sends by Open MPI's own count: Weft, ScaLAPACK and COSMA, on one MPI.

A count also holds set-up and verification, so it is taken as that of two calls less that of one."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from racing.peers import Peers, install_peers

Job = dict[str, Any]
LIBRARIES = {"scalapack": "libscalapack.so", "cosma": "libcosma_pxgemm.so"}
SETTINGS = {"pml": "ob1,monitoring", "btl": "self,sm", "pml_monitoring_enable": "1",
            "pml_monitoring_enable_output": "3"}
ENVIRONMENT = {"WEFT_SHARED_MEMORY": "0", "OMP_NUM_THREADS": "1"}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def count(root: Path, peers: Peers, job: Job, calls: int, *options: str) -> tuple[float, Job]:
    """The mean bytes that a rank sent in the whole run, and the run's record."""
    ranks = job["grid"][0] * job["grid"][1]
    with tempfile.TemporaryDirectory() as folder:
        settings = {**SETTINGS, "pml_monitoring_filename": f"{folder}/count"}
        command = [peers.mpirun, "-np", str(ranks), "--map-by", ":oversubscribe",
                   *(word for pair in settings.items() for word in ("--mca", *pair)),
                   *peers.loader, f"{root}/build/bin/weft", "-", "--quiet",
                   "--report", f"{folder}/report.jsonl", *options]
        environment = {**os.environ, **ENVIRONMENT, **(AS_ROOT if os.geteuid() == 0 else {})}
        # Every run warns that its ranks share cores, which does not matter to a count.
        run = subprocess.run(command, input=json.dumps({**job, "warmup": 0, "repeat": calls}),
                             text=True, timeout=900, env=environment, stderr=subprocess.PIPE)
        if run.returncode != 0:
            sys.exit(run.stderr)
        lines = [line.split() for path in Path(folder).glob("count.*.prof")
                 for line in path.read_text().splitlines()]
        sent = sum(int(words[3]) for words in lines if words[:1] == ["E"])
        return sent / ranks, json.loads(Path(folder, "report.jsonl").read_text())


def one_call(root: Path, peers: Peers, job: Job, *options: str) -> tuple[float, Job]:
    once, record = count(root, peers, job, 1, *options)
    return count(root, peers, job, 2, *options)[0] - once, record


def race(root: Path, peers: Peers, job: Job) -> float:
    weft, record = one_call(root, peers, job)
    counted = statistics.mean(rank["bytes_sent"] for rank in record["ranks"])
    rivals = [one_call(root, peers, job, "--against", f"{name}={peers.libraries / file}")[0] - weft
              for name, file in LIBRARIES.items()]
    job = record["job"]
    cells = ["{m} x {n} x {k}".format(**job), job["trans_a"] + job["trans_b"], job["block"][0],
             "{} x {}".format(*job["grid"]), f"{record['algorithm']}, {job['layers']}",
             *(f"{sent / 1e6:.2f}" for sent in (counted, weft, *rivals)),
             f"{weft / min(rivals):.3f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return weft / min(rivals)


def race_structured(root: Path, peers: Peers, job: Job) -> None:
    weft, _ = one_call(root, peers, job)
    library = peers.libraries / LIBRARIES["scalapack"]
    rival = one_call(root, peers, job, "--against", f"scalapack={library}")[0] - weft
    cells = [job["name"], job["size"], job["block"], "{} x {}".format(*job["grid"]),
             f"{weft / 1e6:.2f}", f"{rival / 1e6:.2f}", f"{weft / rival:.3f}"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(root: Path, peers_folder: Path) -> None:
    peers = install_peers(peers_folder)
    print("| Routine | Order | Block | Grid | Weft | ScaLAPACK | Ratio |\n" + "|---" * 7 + "|")
    for job in json.loads(Path(__file__).with_name("structured.json").read_text()):
        race_structured(root, peers, job)
    print()
    print("| m x n x k | Ops | Block | Grid | Weft takes, with layers | Its counter | Weft "
          "| ScaLAPACK | COSMA | Over the better |\n" + "|---" * 10 + "|")
    jobs = json.loads(Path(__file__).with_name("traffic.json").read_text())
    ratios = [race(root, peers, job) for job in jobs]
    print(f"\nThe geometric mean is {statistics.geometric_mean(ratios):.3f}.")


main(Path(sys.argv[1]), Path(sys.argv[2] if len(sys.argv) > 2 else f"{sys.argv[1]}/build-race"))
