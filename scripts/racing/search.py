"""The search for losses: each case is timed briefly, and at length while it misses a target.

Starting the ranks takes longer than most cases do, so one run of the command holds many."""

import math
import sys
from collections.abc import Iterator

from racing.cases import Case
from racing.measure import Failure, Result, Setup, add_timings, as_timed
from racing.suites import DROP_IN, PEERS, WEFT, Suite
from racing.tables import Row, misses

CASES_IN_RUN = 50

# For each timing of a case: the time that its rounds should take, and the fewest and most of them.
EFFORTS = ((0.1, 1, 7), (0.5, 3, 21), (3, 7, 99))
# Noise does not make one ScaLAPACK take this much longer than another twice in a row.
CLEAR_LOSS = 1.3


def guess_seconds(case: Case) -> float:
    """Of a round. It only decides how many a case gets."""
    elements = math.prod(sorted(case.sizes)[-2:])
    products = math.prod(case.sizes) if case.multiplies else 0
    return (4 if case.letter in "cz" else 1) * (products / 2e10 + elements / 2e7)


def with_rounds(case: Case, round_seconds: float, effort: tuple[float, int, int]) -> Case:
    seconds, fewest, most = effort
    return case.changed({"repeat": min(max(round(seconds / round_seconds), fewest), most),
                         **case.job})


def time_together(setup: Setup, suite: Suite, cases: list[Case],
                  names: list[str]) -> Iterator[Result]:
    """A case that ends a run is tried without the peers, which tells whose fault it was."""
    while cases:
        chosen = [as_timed(suite, case, names) for case in cases]
        cause = ""
        try:
            setup.weft(suite, chosen, names)
        except Failure as failure:
            cause = str(failure)
        records = setup.records()
        for record in records:
            result = Result()
            if record["status"] == "ok":
                add_timings(result, record, DROP_IN, names)
            else:
                result.faults[WEFT] = record["message"]
            yield result
        if len(records) < len(chosen):
            own = [name for name in names if name not in PEERS]
            if own == names:
                result = Result(faults={WEFT: f"the run failed: {cause}"})
            else:
                result, = time_together(setup, suite, [cases[len(records)]], own)
                result.faults = result.faults or {name: cause for name in names if name in PEERS}
            yield result
        cases = cases[len(records) + 1:]


def time_until_sure(setup: Setup, suite: Suite, cases: list[Case],
                    names: list[str]) -> list[Result]:
    """A case's last timing counts. Each is a new run, which also places its arrays anew."""
    results: dict[int, Result] = {}
    in_doubt = {number: guess_seconds(case) for number, case in enumerate(cases)}
    for effort in EFFORTS:
        timed = [with_rounds(cases[number], seconds, effort)
                 for number, seconds in in_doubt.items()]
        latest = dict(zip(in_doubt, time_together(setup, suite, timed, names)))
        in_doubt = {number: sum(result.values.values()) for number, result in latest.items()
                    if any(loss < CLEAR_LOSS or number not in results
                           for loss in misses(suite, result).values())}
        results.update(latest)
    return list(results.values())


def search(setup: Setup, suite: Suite, cases: list[Case], names: list[str]) -> Iterator[Row]:
    names = list(dict.fromkeys([*names, DROP_IN]))
    for start in range(0, len(cases), CASES_IN_RUN):
        some = cases[start:start + CASES_IN_RUN]
        print(f"{start + 1} to {start + len(some)} of {len(cases)}", file=sys.stderr)
        yield from zip(some, time_until_sure(setup, suite, some, names))
