"""Races Weft against its peers on two idle cores. Each suite's table is printed, and written to
SUITE.md in the output folder, with its missed targets marked. The exit status is 1 if a case could
not run, or if one of Weft's drop-ins gave a wrong result."""

import argparse
import json
import random
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from racing import chart, peers, tables
from racing.cases import ROOT, Case
from racing.measure import METHODS, Failure, Result, Setup
from racing.suites import CONTENDERS, PEERS, RELEASE_PAIRS, SUITES, WEFT, Suite


def setting(text: str) -> tuple[str, Any]:
    key, value = text.split("=", 1)
    return key, value if value[:1].isalpha() else json.loads(value)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(error) from error


def folder(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/race", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default all")
    add("--case", type=pattern, default="", metavar="PATTERN",
        help="only cases whose label holds this regular expression")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE",
        help="change a key of every job, as in repeat=21 or algorithm=layered")
    add("--shrink", type=int, default=1, metavar="FACTOR", help="divide all sizes, for a trial")
    add("--random", type=int, default=30, metavar="N", help="cases in a random suite (%(default)s)")
    add("--seed", type=int, default=1, help="of the random cases (%(default)s)")
    add("--without", nargs="+", default=[], choices=CONTENDERS, metavar="NAME",
        help="leave out these contenders")
    add("--system", action="store_true",
        help="install nothing: use this system's MPI and BLAS, and its ScaLAPACK as the only peer")
    add("--release", type=folder, metavar="BUILD",
        help="also race the drop-ins against those in the build folder of an earlier release")
    add("--no-run", action="store_true", help="use the results that earlier runs kept")
    add("--publish", nargs="?", type=Path, const=ROOT / "docs/performance.md", metavar="PAGE",
        help="write the standings of the latest results into docs/performance.md, and its chart")
    add("--build", type=folder, default=ROOT / "build", help="what is raced (build)")
    add("--output", type=folder, default=peers.FOLDER, help="for the results (build-race)")
    add("--peers", type=folder, default=peers.FOLDER, help="where they are installed (build-race)")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if options.shrink < 1:
        parser.error("--shrink is at least 1")
    if options.publish and not options.publish.is_file():
        parser.error(f"--publish: there is no page {options.publish}")
    if options.release and not (options.release / "lib/libweft.a").is_file():
        parser.error(f"--release: there is no {options.release}/lib/libweft.a")
    return options


def list_cases(suite: Suite, options: argparse.Namespace) -> list[Case]:
    if callable(suite.cases):
        generator = random.Random(options.seed)
        cases = [suite.cases(generator, number + 1) for number in range(options.random)]
    else:
        cases = suite.cases
    changed = (Case({**case.job, **dict(options.set)}).shrunk(options.shrink) for case in cases)
    return list({case.label: case for case in changed}.values())


def link_drop_in(build: Path, name: str, output: Path, *others: str) -> None:
    """A shared drop-in would run on the command's libweft, so this one gets its own inside."""
    archives = [build / f"lib/libweft{part}.a" for part in (f"_{name}", "_pblas", "")]
    subprocess.run(["cc", "-shared", "-o", output, "-Wl,-Bsymbolic,--whole-archive", *archives,
                    "-Wl,--no-whole-archive,--no-as-needed", *others], check=True)


def prepare(suite: Suite, options: argparse.Namespace) -> Setup:
    folders = {"root": ROOT, "build": options.build, "output": options.output,
               "peers": options.peers / "packages/lib", "mkl": options.peers / "mkl/lib"}
    uses_peers = not options.system and any(name in PEERS for name in suite.contenders)
    setup = Setup(folders, peers.install_peers(options.peers) if uses_peers else [])
    if options.release:
        link_drop_in(options.release, "scalapack", options.output / "release-scalapack.so")
    if options.release and uses_peers:
        for name, build in ("release", options.release), ("current", options.build):
            link_drop_in(build, "dbm", options.output / f"{name}-dbm.so",
                         setup.expand(PEERS["DBM"].library))
    return setup


def list_contenders(suite: Suite, case: Case, options: argparse.Namespace) -> list[str]:
    names = list(suite.contenders)
    if options.release and suite.method == "time" and names:
        names += RELEASE_PAIRS[case.is_sparse]
    return [name for name in names if name not in options.without and CONTENDERS[name].takes(case)
            and not (options.system and name != "ScaLAPACK" and name.split("-")[0] in PEERS)]


def race(name: str, cases: list[Case], options: argparse.Namespace) -> None:
    suite = SUITES[name]
    setup = prepare(suite, options)
    for number, case in enumerate(cases, 1):
        print(f"{name} {number}/{len(cases)}: {case.label}", file=sys.stderr)
        try:
            result = METHODS[suite.method](setup, suite, case,
                                           list_contenders(suite, case, options))
        except Failure as failure:
            result = Result(faults={WEFT: f"the run failed: {failure}"})
        with (options.output / "results.jsonl").open("a") as file:
            print(json.dumps({"suite": name, "case": case.label, **asdict(result)}), file=file)


def latest_results(name: str, cases: list[Case], output: Path) -> tables.Rows:
    path = output / "results.jsonl"
    kept = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        fields = json.loads(line)
        key = fields.pop("suite"), fields.pop("case")
        kept[key] = Result(**fields)
    return [(case, kept[name, case.label]) for case in cases if (name, case.label) in kept]


def publish(page: Path, options: argparse.Namespace) -> None:
    suites = {name: latest_results(name, list_cases(suite, options), options.output)
              for name, suite in SUITES.items() if suite.is_published}
    if missing := [name for name, rows in suites.items() if not tables.leads(name, rows)]:
        sys.exit(f"race: --publish has no results against a peer for {', '.join(missing)}")
    page.write_text(re.sub(r"(?<=<!-- standings -->\n).*(?=<!-- end -->)",
                           lambda _: f"\n{tables.standings_text(suites)}\n", page.read_text(),
                           flags=re.DOTALL))
    page.with_name("race.svg").write_text(chart.draw(suites))


def main() -> int:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    results = []
    for name in options.suites or SUITES:
        cases = [case for case in list_cases(SUITES[name], options)
                 if options.case.search(case.label)]
        if cases and not options.no_run:
            race(name, cases, options)
        if rows := latest_results(name, cases, options.output):
            text = tables.suite_text(name, rows)
            (options.output / f"{name}.md").write_text(text)
            print(text, flush=True)
            results += [result for _, result in rows]
    if not results:
        sys.exit("race: no case matches, or none has been run")
    if options.publish:
        publish(options.publish, options)
    return any(name not in PEERS for result in results for name in result.faults)


if __name__ == "__main__":
    sys.exit(int(main()))
