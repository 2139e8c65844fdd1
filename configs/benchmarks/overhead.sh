#!/usr/bin/env bash
# usage: configs/benchmarks/overhead.sh [WEFT]
# Times a sweep of 5,000 tiny cases on two ranks, start-up and report included. The target is 5 ms
# a case.
set -euo pipefail

here=$(dirname "$0")
weft=${1:-$here/../../build/bin/weft}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

status=0
for report in report.jsonl report.csv; do
    start=$(date +%s%N)
    "$here/../../scripts/launch" 2 "$weft" "$here/overhead.json" --report "$folder/$report" >"$folder/log"
    cases=$(grep -c 'passed by' "$folder/log")
    microseconds=$((($(date +%s%N) - start) / 1000 / cases))
    echo "$report: $cases cases, $microseconds us a case; the target is 5000"
    ((microseconds < 5000)) || status=1
done
exit "$status"
