"""The timeline of --trace."""

import json
import unittest
from pathlib import Path

from command import CommandTest


class TraceTest(CommandTest):
    def test_the_timeline_agrees_with_the_counters(self):
        job = {"size": 150, "block": 7, "repeat": 2, "name": '"\\\n', "sweep": {"ranks": [3, 2]}}
        records = self.records(job, "--trace", "trace.json", ranks=3)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertLessEqual({"gemm", "pack", "wait", "send", "receive"},
                             {event["name"] for event in events})
        for rank in range(3):
            own = [event for event in events if event["pid"] == rank]
            counters = [record["ranks"][rank] for record in records]
            self.assertEqual(sum(event["name"] == "process_name" for event in own), 1)
            self.assertEqual(sum(e["args"]["flops"] for e in own if e["name"] == "gemm"),
                             sum(counter["flops"] for counter in counters))
            for phase in "be":
                self.assertEqual(
                    sum(e["args"]["bytes"] for e in own if (e["name"], e["ph"]) == ("send", phase)),
                    sum(counter["bytes_sent"] for counter in counters))
            cases = [event for event in own if event.get("cat") == "case"]
            self.assertEqual([case["args"]["name"] for case in cases],
                             [job["name"]] * (2 if rank < 2 else 1))
            # Viewers drop slices of one track that overlap without nesting.
            work = sorted((round(e["ts"] * 1000), round((e["ts"] + e["dur"]) * 1000))
                          for e in own if e.get("cat") == "work")
            for (_, end), (start, _) in zip(work, work[1:]):
                self.assertLessEqual(end, start)

    def test_a_resumed_sweep_continues_its_trace(self):
        trace = Path("trace.json")

        def resume(*sizes):
            job = self.write_job({"block": 2, "sweep": {"size": sizes}})
            self.weft(job, "--report", "r.jsonl", "--resume", "--trace", trace, ranks=2)
            return json.loads(trace.read_text())["traceEvents"]

        first = resume(8, 9)
        whole = trace.read_bytes()
        resume(8, 9)
        self.assertEqual(trace.read_bytes(), whole)
        trace.write_bytes(whole[:-4] + b',\n{"ph":"X","pid":0,"name":"torn by a kill')
        events = resume(8, 9, 10)
        self.assertEqual(events[:len(first)], first)
        later = events[len(first):]
        self.assertEqual([e["name"] for e in later if e.get("cat") == "case" or e["ph"] == "M"],
                         ["multiply float64 10x10x10 NN"] * 2)
        for key in "ts", "id":
            self.assertGreater(min(e[key] for e in later if key in e),
                               max(e[key] for e in first if key in e))
        Path("r.jsonl").unlink()
        self.assertEqual(sum(event.get("cat") == "case" for event in resume(8)), 2)

    def test_only_a_trace_is_replaced(self):
        for _ in range(2):
            self.records({"size": 4}, "--trace", "trace.json")
        self.assertEqual(Path("trace.json").read_text().count("case_id"), 1)
        self.assert_refused({"size": 4}, "not a trace", arguments=("--trace", "report.jsonl"))
        self.assert_refused({"size": 4}, "cannot write", arguments=("--trace", "no/t"), status=3)


if __name__ == "__main__":
    unittest.main()
