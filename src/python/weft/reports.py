"""The reports of the weft command, as rows for a table such as pandas.DataFrame."""

from __future__ import annotations

import csv
import json
import os
from pathlib import Path
from typing import Any, Dict, Iterator

Row = Dict[str, Any]

_TEXTS = ("case_id", "job.name")  # which may look like numbers


def _flatten(record: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and prefix + key != "job.notes":
            yield from _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _read_lines(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if isinstance(record, dict) and "schema" in record:
                yield dict(_flatten(record))
            # A run may still be writing the last line.
            elif line.strip() and (line.endswith("\n") or not line.startswith('{"schema"')):
                raise ValueError(f"line {number} of {path} is not a record of Weft's")


def _value(column: str, text: str) -> Any:
    if text.startswith("'"):
        return text[1:]
    try:
        return text if column in _TEXTS else json.loads(text)
    except ValueError:
        return {"TRUE": True, "FALSE": False}.get(text, text)


def _read_csv(path: Path, needed: str) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        if needed not in (reader.fieldnames or [needed]):
            raise ValueError(f"{path} is not a report as Weft writes it: its first line has no "
                             f"column {needed} between commas")
        for cells in reader:
            row = {column: _value(column, text) for column, text in cells.items() if text}
            if row:
                yield row


def read_report(path: str | os.PathLike[str], ranks: bool = False) -> list[Row]:
    """A row for each case of a report of either format, with keys such as "seconds.median".

    With `ranks`, a row for each rank of each case instead, with that case's "case_id"."""
    file = Path(path)
    if file.suffix.lower() != ".csv":
        cases = list(_read_lines(file))
        lists = [case.pop("ranks", []) for case in cases]
        return [{"case_id": case["case_id"], **dict(_flatten(rank))}
                for case, entries in zip(cases, lists) for rank in entries] if ranks else cases
    by_record = {case.pop("record"): case for case in _read_csv(file, "record")}
    if not ranks:
        return list(by_record.values())
    return [{"case_id": by_record[row.pop("record")]["case_id"], **row}
            for row in _read_csv(file.with_suffix(".ranks" + file.suffix), "rank")
            if row["record"] in by_record]
