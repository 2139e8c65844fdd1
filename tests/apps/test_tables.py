"""Tables, vectors and raw files in jobs. tests/io/test_text.py has the forms that text takes."""

import ctypes
import os
import struct
import unittest
from pathlib import Path

import numpy as np

from command import CommandTest

RANDOM = np.random.default_rng(19)
X = RANDOM.uniform(-9, 9, (7, 4)) * 10.0 ** RANDOM.integers(-8, 8, (7, 4))


def count_opens(path, action):
    """Closes are watched too, or inotify would merge the opens into one event."""
    libc, opened, closed = ctypes.CDLL(None), 0x20, 0x10
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as events:
        libc.inotify_add_watch(events.fileno(), path.encode(), opened | closed)
        action()
        return [mask for _, mask, _, _ in struct.iter_unpack("iIII", events.read())].count(opened)


def copy(source, target, **keys):
    return {"operation": "redistribute", "a": {"file": source, **keys}, "c.save": target,
            "block": 2}


class Tables(CommandTest):
    def test_keys_settle_what_is_refused_and_the_output_says_what_was_left_out(self):
        Path("a.csv").write_text("7 8\n,x,y\n0,1.5,2\n1,,\n")
        Path("b.txt").write_text("0,5\t1\t0\n# note\n\t\t\n7\t0\t1\n")
        Path("c.csv").write_text("1.5,2\nNA,nan\n")
        self.assert_refused(copy("a.csv", "c.npy"), "line 1", '"skip_rows"')
        self.assert_refused(copy("a.csv", "c.npy", skip_rows=1), "line 4", '"empty"', ranks=3)
        self.records({"a": {"file": "a.csv", "skip_rows": 1, "empty": "nan"},
                      "b": {"file": "b.txt", "index": True, "empty": "skip", "decimal": "comma"},
                      "c": {"file": "c.csv", "empty": "nan", "save": "c.npy"}, "beta": 1,
                      "verify": "none"}, ranks=3)
        np.testing.assert_array_equal(np.load("c.npy"), [[3, 4], [np.nan, np.nan]])
        self.assertIn("A from a.csv without line 1 (skip_rows), line 2 (names), column 1 (index); "
                      "B from b.txt without line 2 (comment), line 3 (empty), column 1 (index); "
                      "C from c.csv, saved", self.last.stdout)

    def test_complex_text_of_whole_numbers_needs_a_type_or_a_format(self):
        Path("a.txt").write_text("1 2\n3 4\n5 6\n")
        Path("r.csv").write_text("9\n3+4j,5+6j\n")
        job = {**copy("a.txt", "c.npy"), "verify": {"file": "r.csv", "skip_rows": 1}}
        self.assert_refused(job, "line 1", '"format"')
        self.records([{**job, "type": "z"}, {**job, "a.format": "lawrite"}], ranks=2)
        self.assertIn("the reference from r.csv without line 1", self.last.stdout)

    def test_a_key_at_its_default_keeps_the_case_id(self):
        np.save("x.npy", X)
        ids = [self.records(copy("x.npy", "c.npy", **keys))[0]["case_id"]
               for keys in ({}, {"skip_rows": 0, "format": "auto"})]
        self.assertEqual(*ids)
        self.assert_refused(copy("x.npy", "c.npy", skip_rows=1), '"skip_rows"')

    def test_what_is_saved_reads_back(self):
        for matrix in RANDOM.standard_normal((300, 170)), X + 1j * X, np.arange(12.).reshape(6, 2):
            np.save("x.npy", matrix)
            for storage in "dense", "block-sparse":
                saves = {"c.csv": {}, "c.tsv": {}, "c.txt": {"format": "table"},
                         "c.bin": {"order": "row"}}
                job = {"operation": "transpose", "storage": storage}
                self.records([{**job, "a.file": "x.npy", "c": {"save": name, **keys}}
                              for name, keys in saves.items()]
                             + [{**job, "a.file": name, "c.save": name + ".npy"}
                                for name in list(saves)[:3]], ranks=3)
                for name, gap in ("c.csv", ","), ("c.tsv", "\t"), ("c.txt", " "):
                    np.testing.assert_equal(np.loadtxt(name, matrix.dtype, delimiter=gap), matrix.T)
                    np.testing.assert_equal(np.load(name + ".npy"), matrix)
                self.assertEqual(Path("c.bin").read_bytes(), matrix.T.tobytes())

    def test_vectors_and_raw_rows(self):
        X.tofile("x.bin")
        np.save("v.npy", X[0])
        self.records({"a": {"file": "x.bin", "order": "row"}, "b.file": "v.npy", "m": 7,
                      "c.save": "c.npy"}, ranks=2)
        np.testing.assert_allclose(np.load("c.npy"), X @ X[:1].T)
        self.assertIn("A from x.bin by rows", self.last.stdout)

    def test_a_file_that_is_kept_for_later_cases_follows_its_changes(self):
        x = RANDOM.uniform(-1, 1, (9, 9))
        np.savetxt("x.csv", x, delimiter=",")
        square = {"a.file": "x.csv", "b.file": "x.csv"}
        self.records([{**square, "c.save": "1.npy", "block": 2}, {**square, "c.save": "x.csv"},
                      {**square, "c.save": "2.npy", "ranks": 2}, {**square, "c.save": "3.npy"}],
                     ranks=3)
        for name, power in ("1", 2), ("2", 4), ("3", 4):
            np.testing.assert_allclose(np.load(name + ".npy"), np.linalg.matrix_power(x, power))

    def test_a_file_is_parsed_once(self):
        np.savetxt("x.csv", RANDOM.uniform(-1, 1, (9, 9)), delimiter=",")
        for storage in "dense", "block-sparse":
            once = {"storage": storage, "a.file": "x.csv", "n": 9, "b.fill": "random"}
            often = {"storage": storage, "a.file": "x.csv", "b.file": "x.csv",
                     "sweep": {"alpha": [1, 2, 3]}}
            self.assertEqual(count_opens("x.csv", lambda: self.records(often, ranks=1)),
                             count_opens("x.csv", lambda: self.records(once, ranks=1)))

    def test_kept_blocks_are_those_that_the_file_gives(self):
        entries = {(1, 2): 1.5, (4, 9): 0.0, (9, 1): -3.25, (6, 6): 7.0, (2, 7): 0.5}
        Path("x.mtx").write_text(
            "%%MatrixMarket matrix coordinate real general\n9 9 5\n"
            + "".join(f"{row} {column} {value}\n" for (row, column), value in entries.items()))
        x = np.zeros((9, 9))
        for (row, column), value in entries.items():
            x[row - 1, column - 1] = value
        cases = [(2, [1, 4]), (2, [2, 2]), (2, [3, 1]), (3, [3, 1]), (3, [2, 2])]
        records = self.records(
            [{"storage": "block-sparse", "a.file": "x.mtx", "b.file": "x.mtx", "grid": grid,
              "block_sizes": [size], "c.save": f"{i}.npy"} for i, (size, grid) in enumerate(cases)],
            ranks=4)
        for i, (size, _) in enumerate(cases):
            blocks = len({((row - 1) // size, (column - 1) // size) for row, column in entries})
            self.assertEqual([records[i]["blocks"][name] for name in "ab"], [blocks] * 2)
            np.testing.assert_equal(np.load(f"{i}.npy"), x @ x)

    def test_hints(self):
        np.save("x.npy", X)
        np.savetxt("rounded.txt", X, fmt="%.7g")
        job = {**copy("x.npy", "c.npy"), "verify": {"file": "rounded.txt"}}
        self.assert_refused(job, '"verify.tolerance"', status=1)
        self.records({**job, "verify.tolerance": 1e-6})
        order = 2_000_000
        Path("t.mtx").write_text("%%MatrixMarket matrix coordinate real general\n"
                                 f"{order} {order} 2\n1 1 3\n1 2 4\n")
        job = {"a.file": "t.mtx", "b.file": "t.mtx", "trans_a": "T", "c.save": "c.mtx"}
        self.assert_refused(job, '"storage"', status=3)
        self.records({**job, "storage": "block-sparse"})
        self.assertEqual(Path("c.mtx").read_text().splitlines()[1:],
                         [f"{order} {order} 4", "1 1 9", "2 1 12", "1 2 12", "2 2 16"])


if __name__ == "__main__":
    unittest.main()
