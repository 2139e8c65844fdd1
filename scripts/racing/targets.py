"""The figures of a race, each beside its target."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from racing.contenders import FORCED, LIMIT, NO_SHARING, PEERS, WEFT
from racing.records import Record

NO_SHARING_SLACK = 1.10
AUTO_SLACK = 1.05
DENSE_LEAD = 1.35
STRUCTURED_LEAD, LARGE_SIDE = 1.5, 1500
LEAD_OVER_DBM = 3


@dataclass
class Goal:
    figure: float | None  # None if a contender that it needs has failed
    target: float
    is_floor: bool = False

    @property
    def is_met(self) -> bool:
        if self.figure is None:
            return False
        return self.figure >= self.target if self.is_floor else self.figure <= self.target


def ratio(record: Record, slower: Iterable[str], faster: Iterable[str]) -> float | None:
    """The best time among some contenders, over the best among others."""
    above, below = (min(filter(None, map(record.seconds, names)), default=None)
                    for names in (slower, faster))
    return above / below if above and below else None


def figure(record: Record, name: str) -> float | None:
    """Time over the limit's; for a block-sparse case the inverse, a share of the dense rate."""
    if record.case.section == "sparse":
        return ratio(record, [LIMIT], [name])
    return ratio(record, [name], [LIMIT])


def case_goal(record: Record, name: str) -> Goal | None:
    target = record.case.target(name)
    if target is None or name not in record.results:
        return None
    slack = NO_SHARING_SLACK if name == NO_SHARING else 1
    if record.case.section == "sparse":
        return Goal(figure(record, name), target / slack, is_floor=True)
    return Goal(figure(record, name), target * slack)


def lead_goal(record: Record, name: str) -> Goal | None:
    if name not in record.results or not any(map(record.seconds, PEERS)):
        return None
    return Goal(ratio(record, PEERS, [name]), 1, is_floor=True)


def auto_goal(record: Record) -> Goal | None:
    """Weft's own run stands for the algorithm that it chose."""
    if not any(name in record.results for name in FORCED):
        return None
    return Goal(ratio(record, [WEFT], [WEFT, *FORCED]), AUTO_SLACK)


def mean_lead_goal(records: list[Record], name: str, peers: Iterable[str], target: float) -> Goal:
    leads = [ratio(record, peers, [name]) or 0 for record in records]
    return Goal(statistics.geometric_mean(leads) if all(leads) else None, target, is_floor=True)
