"""Tables as people save them, vectors, and raw files by rows."""

import ctypes
import io
import os
import struct
import unittest
from pathlib import Path

import numpy as np
import pandas as pd

from command import CommandTest

RANDOM = np.random.default_rng(19)
X = RANDOM.uniform(-9, 9, (7, 4)) * 10.0 ** RANDOM.integers(-8, 8, (7, 4))
WHOLE = RANDOM.integers(-99, 99, (5, 3))
SMALL = np.array([[1.5, -2, 300], [4, 5.25, -0.006]])


def savetxt(matrix, **options):
    text = io.StringIO()
    np.savetxt(text, matrix, **options)
    return text.getvalue()


def frame(matrix, names=None, index=None):
    return pd.DataFrame(matrix, index, names and list(names))


def count_opens(path, action):
    """Closes are watched too, or inotify would merge the opens into one event."""
    libc, opened, closed = ctypes.CDLL(None), 0x20, 0x10
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb") as events:
        libc.inotify_add_watch(events.fileno(), path.encode(), opened | closed)
        action()
        return [mask for _, mask, _, _ in struct.iter_unpack("iIII", events.read())].count(opened)


READABLE = [
    (".txt", savetxt(X), X), (".dat", savetxt(X, header="a b\nc", footer="end", fmt="%26.17e"), X),
    (".csv", savetxt(X, delimiter=", "), X), (".tsv", savetxt(X, delimiter="\t"), X),
    (".txt", savetxt(X[:, 0]), X[:, :1]), (".txt", savetxt(X[:1]), X[:1]),
    (".txt", savetxt(X[:, :2]), X[:, :2]), (".txt", savetxt(WHOLE, fmt="%d"), WHOLE),
    (".txt", savetxt(X - 1j * X[::-1]), X - 1j * X[::-1]),
    (".csv", frame(X).to_csv(), X), (".csv", frame(WHOLE).to_csv(), WHOLE),
    (".txt", frame(X).to_csv(sep=" "), X), (".tsv", frame(X).to_csv(sep="\t"), X),
    (".csv", frame(X, "abcd").to_csv(index=False), X),
    (".csv", frame(X, "abcd", list("pqrstuv")).rename_axis("name").to_csv(quoting=1), X),
    (".csv", frame(X, "abcd").to_csv(sep=";", decimal=","), X),
    (".csv", frame(X + 2j).to_csv(), X + 2j),
    (".csv", '"","V1","V2","V3"\n"1",1.5,-2,300\n"2",4,5.25,-6e-03\n', SMALL),
    (".txt", '"V1" "V2" "V3"\n"1" 1.5 -2 300\n"2" 4 5.25 -0.006\n', SMALL),
    (".txt", "   1.5000000e+00  -2.0000000e+00   3.0000000e+02\n   4.0D0  5.25  -6.0D-3", SMALL),
    (".csv", "1.5+1i,-2+1i,300+1i\n4+1i,5.25+1i,-0.006+1i\n", SMALL + 1j),
    (".csv",
     "\ufeffStiffness, run 7;;\r\n;;\r\nx;y;z\r\n1,5;-2;300;\r\n;;\r\n4;5,25;\u22120,006;\r\n",
     SMALL),
    (".csv", 'sep=,\n"x, in m",y,z\n"1.5","-2","300"\n\n"4","5.25","-0.006"\n,,\n', SMALL),
    (".csv", "Matrix A\n% by hand\n1.5, -2, 3e2  # first\n4, +5.25, -.006", SMALL),
    (".csv", ",1.5,-2,300\n,4,5.25,-0.006\n", SMALL),
    (".txt", "1.5\t\t-2 \t300\n4\t5.25   -0.006\n", SMALL),
    (".csv", "1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]), (".csv", "nan,-Inf\n", [[np.nan, -np.inf]]),
    (".txt", "2 1\n3\n4\n", [[3], [4]]), (".txt", "2.0 1\n3 4\n", [[2, 1], [3, 4]]),
]

# The text, what the message must say, and the keys with which it gives the matrix.
AMBIGUOUS = [
    (".csv", frame(X).to_csv(index=False), ["line 1", '"header"'], {"header": True}, X),
    (".csv", frame(X).to_csv(header=False), ["line 1", '"index"'], {"index": True}, X),
    (".csv", "id,x\n1,0.5\n2,7\n", ["line 2", '"index"'], {"index": False}, [[1, 0.5], [2, 7]]),
    (".csv", "0,1\n1,0\n", ["line 1", '"header"'], {"header": False}, [[0, 1], [1, 0]]),
    (".csv", "1.5,x,3\n4,5,6\n", ["line 1", '"header"'], {"header": True}, [[4, 5, 6]]),
    (".csv", "2024\n4,5.5\n", ["line 2", "2 values", '"header"'], {"header": True}, [[4, 5.5]]),
    (".tsv", "1,5\t2\n3\t4,25\n", ["line 1", '"decimal"'], {"decimal": "comma"},
     [[1.5, 2], [3, 4.25]]),
    (".csv", "x\n1,5\n7,25\n", ["line 2", '"decimal"'], {"decimal": "comma"}, [[1.5], [7.25]]),
    (".txt", "5 7\n3 4\n", ['"format"'], {"format": "table"}, [[5, 7], [3, 4]]),
]


def copy(source, target, **keys):
    return {"operation": "redistribute", "a": {"file": source, **keys}, "c.save": target,
            "block": 2}


class Tables(CommandTest):
    def assert_read(self, cases, ranks):
        for number, (ending, text, *_) in enumerate(cases):
            Path(f"{number}{ending}").write_bytes(text.encode())
        self.records([copy(f"{number}{ending}", f"{number}.npy", **keys)
                      for number, (ending, _, keys, _) in enumerate(cases)], ranks=ranks)
        for number, (_, text, _, matrix) in enumerate(cases):
            np.testing.assert_array_equal(np.load(f"{number}.npy"), matrix, text)

    def test_all_give_the_same_matrix(self):
        for ranks in 1, 5:
            self.assert_read([(ending, text, {}, matrix) for ending, text, matrix in READABLE],
                             ranks)

    def test_what_is_ambiguous_names_its_line_and_key(self):
        for ending, text, words, _, _ in AMBIGUOUS:
            Path("a" + ending).write_text(text)
            self.assert_refused(copy("a" + ending, "c.npy"), *words)
        self.assert_read([(ending, text, keys, x) for ending, text, _, keys, x in AMBIGUOUS], 2)

    def test_the_output_says_what_was_left_out(self):
        Path("a.csv").write_text("7 8\n,x,y\n0,,2.5\n1,NA,4\n")
        self.records({**copy("a.csv", "c.npy", skip_rows=1, empty="nan"), "verify": "none"})
        np.testing.assert_array_equal(np.load("c.npy"), [[np.nan, 2.5], [np.nan, 4]])
        self.assertRegex(self.last.stdout, r"A from a.csv without .*line.*, column 1 \(index\)")

    def test_faults(self):
        rows = "1.5,2.5,3.5\n" * 40
        for text, *words in [
                (rows + "1,2\n" + rows + "x\n", "line 41", "2 values, but line 1 has 3"),
                (rows + "1,,3\n", "line 41", "cell 2 is empty"), ("NA,1,2\n" + rows, '"NA"'),
                (rows + "1,1e999,3\n", "out of range"), ("1,5;1.234\n", "one decimal mark"),
                ("1,2\r3,4\r", "CR alone"), ("", "empty"), ("a,b,c\n1,2.5,\n", "cell 3 is empty"),
                ("a,b\n", "row of numbers"),
                ("1," * 50000 + "\n" + "1\n" * 50000, "line 2")]:
            Path("a.csv").write_bytes(text.encode())
            self.assert_refused(copy("a.csv", "c.npy"), *words, ranks=3)

    def test_numbers_are_rounded_as_python_rounds_them(self):
        values = RANDOM.standard_normal(90000) * 10.0 ** RANDOM.integers(-25, 25, 90000)
        texts = [format(value, f".{number % 20}{'efg'[number % 3]}")
                 for number, value in enumerate(values)]
        self.assert_read([(".csv", "\n".join(texts), {}, [[float(text)] for text in texts]),
                          (".csv", ",".join(texts), {}, [[float(text) for text in texts]])], 2)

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
