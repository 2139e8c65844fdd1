"""The search for losses: each case is timed briefly, and again at length if it misses a target.

Starting the ranks takes longer than most cases do, so one run of the command holds many."""

import math
from collections.abc import Iterator

from racing.cases import Case
from racing.measure import Failure, Result, Setup, add_timings, as_timed
from racing.suites import DROP_IN, PEERS, WEFT, Suite
from racing.tables import Row, misses

CASES_IN_RUN = 100
# The time that a case's rounds should take, and the fewest and most that there are.
BRIEFLY, AT_LENGTH = (0.1, 1, 7), (1, 3, 41)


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
        chosen = [as_timed(suite, case, names) for case in cases[:CASES_IN_RUN]]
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
        cases = cases[min(len(records) + 1, len(chosen)):]


def search(setup: Setup, suite: Suite, cases: list[Case], names: list[str]) -> Iterator[Row]:
    """A case that is timed again comes again, and its later result counts."""
    names = list(dict.fromkeys([*names, DROP_IN]))
    brief = [with_rounds(case, guess_seconds(case), BRIEFLY) for case in cases]
    suspects = []
    for case, result in zip(cases, time_together(setup, suite, brief, names)):
        yield case, result
        if misses(suite, result):
            suspects.append(with_rounds(case, sum(result.values.values()), AT_LENGTH))
    yield from zip(suspects, time_together(setup, suite, suspects, names))
