"""CSV reports, and what becomes of a report that exists already."""

import json
import unittest
from pathlib import Path

import pandas as pd

from command import CommandTest


class ReportTest(CommandTest):
    def test_csv_holds_what_json_lines_does(self):
        job = {"size": 20, "type": "z", "notes": {"a": [1]}, "sweep": {"alpha": [-2, [1, 2]]}}
        records = self.records(job, ranks=2)
        self.weft("job.json", "--report", "r.csv", ranks=2)
        table, ranks = pd.read_csv("r.csv"), pd.read_csv("r.ranks.csv")
        self.assertEqual(list(table["case_id"]), [record["case_id"] for record in records])
        self.assertEqual(list(table["flops"]), [8 * 20**3] * 2)
        self.assertEqual([json.loads(text) for text in table["job.alpha"]], [-2, [1, 2]])
        self.assertEqual(json.loads(table["job.notes"][0]), {"a": [1]})
        self.assertEqual(table["seconds.median"].dtype, float)
        self.assertEqual(list(ranks["flops"]),
                         [rank["flops"] for record in records for rank in record["ranks"]])

    def test_names_stay_text(self):
        risky = ["=1+1", "@x", "-x", "+x", "007", "1e5", "2024-01-02", "NA", "true", "'x"]
        plain = ['a, "b"\nc', "größe", "2x3 grid"]
        job = self.write_job([{"size": 2, "name": name} for name in risky + plain])
        for _ in range(2):
            self.weft(job, "--report", "r.csv", "--resume")
            self.assertEqual(list(pd.read_csv("r.csv")["job.name"]),
                             ["'" + name for name in risky] + plain)

    def test_records_are_appended_and_new_fields_add_columns(self):
        self.weft("--set", "size=3", "--set", "operation=transpose", "--report", "r.csv")
        before = pd.read_csv("r.csv")
        self.weft("--set", "size=3", "--against", "limit", "--report", "r.csv")
        after = pd.read_csv("r.csv")
        pd.testing.assert_frame_equal(after[before.columns][:1], before, check_dtype=False)
        self.assertEqual(list(after["against.limit.median"].isna()), [True, False])
        self.assertEqual(list(pd.read_csv("r.ranks.csv")["record"]), [1, 2])

    def test_a_report_torn_anywhere_is_resumed(self):
        job = self.write_job({"size": 3, "name": "two\nlines", "sweep": {"seed": [1, 2, 3]}})
        for name in "r.jsonl", "r.csv":
            self.weft(job, "--report", name)
            whole = Path(name).read_bytes()
            for length in 5, whole.rindex(b"lines"), len(whole) - 1:
                with self.subTest(name=name, length=length):
                    Path(name).write_bytes(whole[:length])
                    self.weft(job, "--report", name, "--resume")
                    self.assertEqual([row["seed"] for row in self.read_cases(name)], [1, 2, 3])
        self.assertEqual(list(pd.read_csv("r.ranks.csv")["record"]), [1, 2, 3])

    def test_other_files_are_left_alone(self):
        for name, text, words in [
                ("data.csv", "a,b\n1,2\n", "not a report"), ("r.ranks.csv", "mine", "not a report"),
                ("pretty.json", '{\n"case_id": "c1"\n}\n', "not a report"),
                ("mac.jsonl", '{"schema":1}\r{"schema":1}\r', "LF"),
                ("edited.csv", 'schema,case_id\n1,"c1\n1,c2\n', "quote")]:
            Path(name).write_text(text)
            self.assert_refused({"size": 2}, name, words, ranks=1,
                                arguments=("--report", name.replace(".ranks", ""), "--resume"))
            self.assertEqual(Path(name).read_bytes(), text.encode())


if __name__ == "__main__":
    unittest.main()
