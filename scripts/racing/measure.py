"""The ways to measure a case. All timing of jobs is the command's own."""

import contextlib
import json
import math
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from racing.bounds import least_bytes
from racing.cases import ROOT, Case
from racing.suites import CONTENDERS, DROP_IN, LIMIT, LINK, WEFT, Suite

Record = dict[str, Any]  # of the command's report

# A greedy contender is to fail by itself, before the system kills something else.
RANK_ADDRESS_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2

# As in tests/simulation/costs.h.
SIMULATED_FLOPS_PER_SECOND = 40e9
SIMULATED_RANKS_PER_HOST = 64


class Failure(Exception):
    """A run ended badly."""


@dataclass
class Result:
    values: dict[str, float] = field(default_factory=dict)  # seconds or bytes, by contender
    faults: dict[str, str] = field(default_factory=dict)  # of those that have no value
    remark: str = ""
    machine: str = ""


@dataclass
class Setup:
    """Where the programs are, and how they start."""
    folders: dict[str, Path]  # for the {names} in the tables and jobs
    loader: list[str]  # if empty, the system's MPI, BLAS and ScaLAPACK are used

    def expand(self, text: str) -> str:
        return text.format(**self.folders)

    def launch(self, suite: Suite, case: Case, command: list[str], **variables: str) -> str:
        variables = {"OMP_NUM_THREADS": str(case.job.get("threads", 1)),
                     "WEFT_COMPLEX_PRODUCTS": str(case.job.get("complex_products", 4)),
                     "WEFT_PATIENCE": "0",  # the contenders take turns, and a link needs cores too
                     "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
                     **suite.variables, **variables}
        if self.loader:
            variables["MPIEXEC"] = "{peers}/../bin/mpirun"
        launcher = ([f"{ROOT}/scripts/two-hosts", case.link] if case.link else
                    [f"{ROOT}/scripts/launch", str(case.ranks)])
        return run([*launcher, "prlimit", f"--as={RANK_ADDRESS_BYTES}", *command],
                   {name: self.expand(value) for name, value in variables.items()},
                   suite.patience_seconds, self.report)

    @property
    def report(self) -> Path:
        return self.folders["output"] / "report.jsonl"

    def records(self) -> list[Record]:
        """Of the last run, as far as it came."""
        lines = self.report.read_text().splitlines() if self.report.exists() else []
        return list(map(json.loads, lines))

    def weft(self, suite: Suite, cases: list[Case], names: list[str],
             **variables: str) -> list[Record]:
        """One run of the command. Its jobs and report stay, for whoever wants to look into it."""
        jobs = self.folders["output"] / "jobs.json"
        jobs.write_text(json.dumps([case.job for case in cases]))
        self.report.unlink(missing_ok=True)
        command = ["{build}/bin/weft", "{output}/jobs.json", "--report", "{output}/report.jsonl"]
        for name in names:
            is_named = self.loader or name != "ScaLAPACK"
            library = CONTENDERS[name].library if is_named else ""
            command += ["--against", f"{name}={library}".rstrip("=")]
        if self.loader:
            preload = CONTENDERS[names[0]].preload if names else ()
            command = ["env", f"LD_PRELOAD={':'.join(preload)}", *self.loader, *command]
        self.launch(suite, cases[0], list(map(self.expand, command)), **variables)
        records = self.records()
        if cases[0].link and len({rank["host"] for rank in records[0]["ranks"]}) < 2:
            raise Failure("mpirun put both ranks on one host")
        return records


def end(process: subprocess.Popen[str]) -> None:
    """mpirun passes the signal on to the ranks. Open MPI 5's may then wait for ever."""
    process.terminate()
    try:
        process.communicate(timeout=5)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def run(command: list[str], variables: dict[str, str], patience: float, report: Path) -> str:
    """The patience starts anew whenever the report grows."""
    started = time.time()
    process = subprocess.Popen(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                               errors="replace", start_new_session=True)
    try:
        while process.returncode is None:
            grown = report.stat().st_mtime if report.exists() else 0
            if time.time() > max(started, grown) + patience:
                raise Failure(f"it took over {patience:g} s")
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(timeout=1)
    finally:
        if process.returncode is None:
            end(process)
    if process.returncode:
        cause = re.search("weft: (?!warning).*|.*(alloc|memory|signal|error|not found).*",
                          errors, re.IGNORECASE)
        raise Failure(cause[0].strip() if cause else f"exit status {process.returncode}")
    return output


def describe_choice(record: Record) -> str:
    layers = record["job"].get("layers", 1)
    return str(record["algorithm"]) + (f", {layers} layers" if layers != 1 else "")


def describe_traffic(record: Record) -> str:
    sent, waited = (max(rank[counter] for rank in record["ranks"])
                    for counter in ("bytes_sent", "wait_seconds"))
    return (f"sends {sent / 2**20:.1f} MiB for {record['job']['notes']['link_bytes'] / 2**20:.1f}, "
            f"waits {waited * 1e3:.0f} ms")


def add_timings(result: Result, record: Record, subject: str, names: list[str]) -> None:
    """Times from a further run are scaled so that the subject's are equal."""
    against = {name.lower(): timing for name, timing in record["against"].items()}
    timings = {WEFT: record["seconds"], **{name: against[name.lower()] for name in names}}
    own = timings[subject]
    scale = result.values.get(subject, own["median"]) / own["median"]
    for name, timing in timings.items():
        if timing.get("differs"):
            result.faults[name] = "its result differs from Weft's"
        else:
            result.values.setdefault(name, scale * timing["median"])
    if not result.remark:
        rate = f"{record['gflops']:.1f} GFLOP/s, " if "gflops" in record else ""
        result.remark = (f"{describe_choice(record)}, {rate}rounds within "
                         f"{(own['max'] - own['min']) / own['median']:.0%}")
        if LINK in names:
            result.remark += f"; {describe_traffic(record)}"
        result.machine = "{cpu}; {mpi}; {blas}".format(**record["environment"])


def as_timed(suite: Suite, case: Case, names: list[str]) -> Case:
    """With `calls` and `seconds`, the command runs a job as a recorded call, on plain arrays."""
    notes: dict[str, Any] = {"calls": 1, "seconds": 0} if suite.subject == DROP_IN else {}
    if LINK in names:
        notes["link_bytes"] = least_bytes(case)
    return case.changed({"warmup": 1, "repeat": 5 if case.link else 7, **case.job, "notes": notes})


def time_job(setup: Setup, suite: Suite, case: Case, names: list[str]) -> Result:
    timed = as_timed(suite, case, names)
    subject = [suite.subject] if suite.subject != WEFT else []
    together = [name for name in names if not CONTENDERS[name].runs_apart]
    result = Result()
    for group in [together, *([name] for name in names if name not in together)]:
        group = list(dict.fromkeys(group + subject))
        try:
            add_timings(result, setup.weft(suite, [timed], group)[0], suite.subject, group)
        except Failure as failure:
            if not result.values:
                raise
            result.faults[group[0]] = str(failure)
    return result


def count_traffic(setup: Setup, suite: Suite, case: Case, names: list[str]) -> Result:
    """By Open MPI's own count. That includes setting up, so one call is two calls less one."""
    result = Result()

    def count(calls: int, against: list[str]) -> float:
        with tempfile.TemporaryDirectory() as folder:
            record, = setup.weft(
                suite, [case.changed({"warmup": 0, "repeat": calls, "verify": "none"})], against,
                WEFT_SHARED_MEMORY="0", OMPI_MCA_pml="ob1,monitoring",
                OMPI_MCA_pml_monitoring_enable="1", OMPI_MCA_pml_monitoring_enable_output="3",
                OMPI_MCA_pml_monitoring_filename=f"{folder}/count")
            lines = "".join(path.read_text() for path in Path(folder).glob("count.*.prof"))
        counted = statistics.mean(rank["bytes_sent"] for rank in record["ranks"])
        result.remark = f"{describe_choice(record)}; Weft's counter says {counted / 1e6:.2f} MB"
        return sum(map(int, re.findall(r"^E\s+\d+\s+\d+\s+(\d+)", lines, re.M))) / case.ranks

    result.values[WEFT] = count(2, []) - count(1, [])
    for name in names:
        result.values[name] = count(2, [name]) - count(1, [name]) - result.values[WEFT]
    return result


def simulate(setup: Setup, suite: Suite, case: Case, _names: list[str]) -> Result:
    job = case.job
    words = [setup.expand("{build}/tests/simulation/simulated_multiply"), case.ranks,
             SIMULATED_RANKS_PER_HOST, *case.sizes, job["block"], job.get("beta", 0),
             job.get("operation", job.get("algorithm", "auto"))]
    algorithm, layers, seconds, _, messages = run(
        list(map(str, words)), {}, suite.patience_seconds, setup.report).split()
    flops = math.prod(case.sizes) * (1 / 3 if job.get("operation") == "cholesky" else 2)
    at_peak = flops / case.ranks / SIMULATED_FLOPS_PER_SECOND
    return Result({WEFT: float(seconds), LIMIT: at_peak},
                  remark=f"{algorithm}, {layers} layers, {messages} messages, "
                         f"{at_peak / float(seconds):.1%} of peak")


def time_program(setup: Setup, suite: Suite, case: Case, _names: list[str]) -> Result:
    """For what is no job. The program prints the baseline's time and Weft's, for each round."""
    command = [word.format(**case.job, **setup.folders) for word in case.job["command"].split()]
    rounds = [list(map(float, line.split()))
              for line in setup.launch(suite, case, command).splitlines()]
    baseline = statistics.median(theirs for theirs, _ in rounds)
    ratio = statistics.median(ours / theirs for theirs, ours in rounds)
    return Result({WEFT: ratio * baseline, "baseline": baseline})
