"""One case: its contenders take turns, while all others sleep."""

import math
import random
import statistics
import time
from collections.abc import Callable

from racing.cases import Case
from racing.contenders import PEERS, WEFT
from racing.lane import Dropout, Lane
from racing.records import Record, Result

# Short calls are repeated within a turn, and short cases get further rounds.
TURN_SECONDS, MOST_CALLS = 0.02, 1000
CASE_SECONDS, RANDOM_CASE_SECONDS, MOST_ROUNDS = 2.5, 0.8, 41

# A peer this slow and this far behind would take most of the race's time, and decide nothing.
HOPELESS_SECONDS, HOPELESS_RATIO, HOPELESS_ROUNDS = 1.0, 4, 2


class Heat:
    def __init__(self, case: Case, lanes: dict[str, Lane]):
        self.lanes = dict(lanes)  # those still in the race, Weft first
        self.record = Record(case, results={name: Result() for name in lanes})
        self.expected: dict[str, float] = {}

    def run(self, least_rounds: int) -> Record:
        self.each(lambda name: self.lanes[name].connect())
        self.each(self.start)
        is_random = self.record.case.section.startswith("random")
        end = time.monotonic() + (RANDOM_CASE_SECONDS if is_random else CASE_SECONDS)
        rounds = 0
        while rounds < least_rounds or (rounds < MOST_ROUNDS and time.monotonic() < end):
            self.each(self.take_turn, random.Random(rounds).sample(list(self.lanes),
                                                                   len(self.lanes)))
            rounds += 1
        self.each(self.finish)
        return self.record

    def each(self, step: Callable[[str], None], order: list[str] | None = None) -> None:
        for name in order or list(self.lanes):
            try:
                step(name)
            except Dropout as dropout:
                del self.lanes[name]
                self.record.results[name] = Result("failed", str(dropout))

    def start(self, name: str) -> None:
        if name == self.record.algorithm:
            # Forcing it would only race Weft against itself.
            del self.lanes[name], self.record.results[name]
            return
        lane = self.lanes[name]
        environment = lane.set_up()
        reply = lane.ask(1)
        self.record.results[name].first, = reply["seconds"]
        if name == WEFT:
            self.record.environment = environment
            self.record.algorithm = reply["algorithm"]

    def take_turn(self, name: str) -> None:
        result = self.record.results[name]
        if name in PEERS and len(result.turns) >= HOPELESS_ROUNDS:
            weft = self.record.seconds(WEFT) or math.inf
            result.is_cut_short |= min(result.turns) > max(HOPELESS_SECONDS, HOPELESS_RATIO * weft)
        if not result.is_cut_short:
            calls = math.ceil(TURN_SECONDS / max(min([result.first, *result.turns]), 1e-9))
            reply = self.lanes[name].ask(min(calls, MOST_CALLS))
            result.turns.append(statistics.median(reply["seconds"]))

    def finish(self, name: str) -> None:
        """Weft's result is verified by the probe, and the others' digests must agree with its."""
        result = self.record.results[name]
        result.peak_bytes = self.lanes[name].peak_bytes()
        digest = self.lanes[name].ask(0)
        if name == WEFT:
            self.expected = digest
        elif digest and self.expected:
            difference = math.inf if digest["sum"] is None else digest["sum"] - self.expected["sum"]
            if abs(difference) > self.expected["tolerance"]:
                result.status = "wrong"
                result.message = (f"its weighted sum of C is off by {difference:.3g}, and the "
                                  f"tolerance is {self.expected['tolerance']:.3g}")
