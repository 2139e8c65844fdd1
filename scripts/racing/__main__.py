"""Races Weft against its peers on two idle cores. Each suite's table is printed, and written to
SUITE.md or SUITE-RATE.md in the output folder, with its missed targets marked. The exit status is 1
if a case could not run, or if one of Weft's drop-ins gave a wrong result."""

import argparse
import itertools
import json
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import Any

from racing import chart, measure, peers, tables
from racing.cases import ROOT, Case
from racing.draws import ROUTINES
from racing.measure import Failure, Result, Setup
from racing.search import search
from racing.suites import CLUSTER_LINK, CONTENDERS, PEERS, RELEASE_PAIRS, SUITES, WEFT, Suite

# Each of these measures one case. The method "search" takes a suite's cases together.
METHODS = {"time": measure.time_job, "traffic": measure.count_traffic,
           "simulation": measure.simulate, "program": measure.time_program}
MOST_DRAWS = 20000  # in search of cases that fit --routine


def setting(text: str) -> tuple[str, Any]:
    key, value = text.split("=", 1)
    return key, value if value[:1].isalpha() else json.loads(value)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(error) from error


def rate(text: str) -> str:
    if not re.fullmatch("none|[1-9][0-9]*[mg]bit", text):
        raise argparse.ArgumentTypeError(f"a rate is none or written like 1600mbit, not {text}")
    return "" if text == "none" else text


def folder(text: str) -> Path:
    return Path(text).resolve()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/race", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE",
        help=f"any of {', '.join(SUITES)}, or link for all that start so; default all")
    add("--link", type=rate, action="append", metavar="RATE",
        help="race on two hosts with such a link, as in 1600mbit, or with none on one; it may be "
             "repeated; by default each suite has its own")
    add("--case", type=pattern, default="", metavar="PATTERN",
        help="only cases whose label holds this regular expression")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE",
        help="change a key of every job, as in repeat=21 or algorithm=layered")
    add("--shrink", type=int, default=1, metavar="FACTOR", help="divide all sizes, for a trial")
    add("--routine", type=pattern, default="", metavar="PATTERN",
        help="only calls of such routines, as in 'trsm|pzpotrf'")
    add("--count", type=int, metavar="N", help="of a random suite's cases (300, or 30)")
    add("--only", type=int, nargs="+", metavar="N", help="draw just the cases with these numbers")
    add("--seed", type=int, default=1, help="of the random cases (%(default)s)")
    add("--without", nargs="+", default=[], choices=CONTENDERS, metavar="NAME",
        help="leave out these contenders")
    add("--alone", action="store_true", help="leave out all peers")
    add("--system", action="store_true",
        help="install nothing: use this system's MPI and BLAS, and its ScaLAPACK as the only peer")
    add("--release", type=folder, metavar="BUILD",
        help="also race the drop-ins against those in the build folder of an earlier release")
    add("--resume", action="store_true", help="run only the cases that have no result yet")
    add("--no-run", action="store_true", help="use the results that earlier runs kept")
    add("--publish", nargs="?", type=Path, const=ROOT / "docs/performance.md", metavar="PAGE",
        help="write the standings of the latest results into docs/performance.md, and its chart")
    add("--build", type=folder, default=ROOT / "build",
        help="race this folder as it is; by default, build is brought up to date")
    add("--output", type=folder, default=peers.FOLDER, help="for the results (build-race)")
    add("--peers", type=folder, default=peers.FOLDER, help="where they are installed (build-race)")
    options = parser.parse_args()
    if "link" in options.suites:
        options.suites.remove("link")
        options.suites += [name for name in SUITES if name.startswith("link-")]
    if options.alone:
        options.without += PEERS
    if not any(map(options.routine.search, ROUTINES)):
        parser.error(f"--routine: the drop-in serves no {options.routine.pattern}")
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if options.shrink < 1:
        parser.error("--shrink is at least 1")
    if options.publish and not options.publish.is_file():
        parser.error(f"--publish: there is no page {options.publish}")
    if options.release and not (options.release / "lib/libweft.a").is_file():
        parser.error(f"--release: there is no {options.release}/lib/libweft.a")
    return options


def draw_cases(suite: Suite, options: argparse.Namespace) -> Iterator[Case]:
    """A case depends only on the seed and its number."""
    assert callable(suite.cases)
    for number in options.only or range(1, MOST_DRAWS):
        job = suite.cases(Random(f"{options.seed} {number}"))
        yield Case({**job, "name": f"{number}, {job['name']}"},
                   origin=f"--seed {options.seed} --only {number}")


def list_cases(suite: Suite, link: str, options: argparse.Namespace) -> list[Case]:
    is_drawn = callable(suite.cases)
    source = draw_cases(suite, options) if callable(suite.cases) else suite.cases
    of_routine = (case for case in source if options.routine.search(case.routine))
    cases = [replace(case, link=link).changed(dict(options.set)).shrunk(options.shrink) for case
             in itertools.islice(of_routine, (options.count or suite.count) if is_drawn else None)]
    return list({case.label: case for case in cases if not link or case.ranks == 2}.values())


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


def measure_cases(suite: Suite, cases: list[Case],
                  options: argparse.Namespace) -> Iterator[tables.Row]:
    setup = prepare(suite, options)
    if suite.method == "search":
        yield from search(setup, suite, cases, list_contenders(suite, cases[0], options))
        return
    for number, case in enumerate(cases, 1):
        print(f"{number}/{len(cases)}: {case.label}", file=sys.stderr)
        try:
            yield case, METHODS[suite.method](setup, suite, case,
                                              list_contenders(suite, case, options))
        except Failure as failure:
            yield case, Result(faults={WEFT: f"the run failed: {failure}"})


def race(name: str, link: str, cases: list[Case], options: argparse.Namespace) -> None:
    if options.resume:
        done = [case for case, _ in latest_results(name, cases, options.output)]
        cases = [case for case in cases if case not in done]
    if not cases:
        return
    if link and subprocess.run([ROOT / "scripts/two-hosts", link, "true"],
                               stdin=subprocess.DEVNULL).returncode:
        sys.exit("race: there is no link to race across; --link none does without")
    print(f"Racing {name} {f'across {link}' if link else 'within a node'}", file=sys.stderr)
    for case, result in measure_cases(SUITES[name], cases, options):
        with (options.output / "results.jsonl").open("a") as file:
            print(json.dumps({"suite": name, "link": link, "case": case.label, **asdict(result)}),
                  file=file)


def latest_results(name: str, cases: list[Case], output: Path) -> tables.Rows:
    path = output / "results.jsonl"
    kept = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        fields = json.loads(line)
        key = fields.pop("suite"), fields.pop("link", ""), fields.pop("case")
        kept[key] = Result(**fields)
    return [(case, result) for case in cases if (result := kept.get((name, case.link, case.label)))]


def publish(page: Path, options: argparse.Namespace) -> None:
    races = {(name, link): latest_results(name, list_cases(suite, link, options), options.output)
             for name, suite in SUITES.items() if suite.is_published
             for link in suite.links if link in ("", CLUSTER_LINK)}
    if missing := [f"{name} {link}".strip() for (name, link), rows in races.items()
                   if not tables.leads(name, rows)]:
        sys.exit(f"race: --publish has no results against a peer for {', '.join(missing)}")
    text = page.read_text()
    page.write_text(re.sub(r"(?<=<!-- standings -->\n).*(?=<!-- end -->)",
                           lambda _: f"\n{tables.standings_text(races)}\n", text, flags=re.DOTALL))
    if "(race.svg)" in text:
        page.with_name("race.svg").write_text(chart.draw(races))


def stop(number: int, _frame: object) -> None:
    """Leaves by an exception, so that a run is ended too. A second signal must not prevent that."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit("race: stopped; --resume carries on")


def main() -> int:
    for ending in signal.SIGTERM, signal.SIGHUP, signal.SIGINT:
        signal.signal(ending, stop)
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    races: tables.Races = {}
    for name in options.suites or SUITES:
        for link in options.link or SUITES[name].links:
            cases = [case for case in list_cases(SUITES[name], link, options)
                     if options.case.search(case.label)]
            if not options.no_run:
                race(name, link, cases, options)
            if rows := latest_results(name, cases, options.output):
                races[name, link] = rows
                (options.output / f"{name}{link and '-'}{link}.md").write_text(
                    tables.suite_text(name, link, rows))
                print(tables.suite_text(name, link, rows, is_whole=False), flush=True)
    if not races:
        sys.exit("race: no case matches, or none has been run")
    standings = {(name, link): rows for (name, link), rows in races.items()
                 if SUITES[name].is_published and tables.leads(name, rows)}
    if len(standings) > 1:
        print(f"## The best peer's time over Weft's\n\n{tables.standings_text(standings)}")
    if options.publish:
        publish(options.publish, options)
    return any(name not in PEERS for rows in races.values() for _, result in rows
               for name in result.faults)


if __name__ == "__main__":
    sys.exit(int(main()))
