"""Text as programs and people write it gives its matrix, or a message that names line and key."""

import gzip
import io
import itertools
import resource
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from mpi4py import MPI

import weft

WORLD = MPI.COMM_WORLD
RANDOM = np.random.default_rng(19)
X = RANDOM.uniform(-9, 9, (7, 4)) * 10.0 ** RANDOM.integers(-8, 8, (7, 4))
WHOLE = RANDOM.integers(-99, 99, (5, 3))
SMALL = np.array([[1.5, -2, 300], [4, 5.25, -0.006]])
NAN = np.nan
BANNER = "%%MatrixMarket matrix coordinate real general\n"
ROWS = "1.5,2.5,3.5\n" * 40


def savetxt(matrix, **options):
    text = io.StringIO()
    np.savetxt(text, matrix, **options)
    return text.getvalue()


def frame(matrix, names=None, index=None):
    return pd.DataFrame(matrix, index, names and list(names))


READABLE = [
    (".txt", savetxt(X), X), (".dat", savetxt(X, header="a b\nc", footer="end", fmt="%26.17e"), X),
    (".csv", savetxt(X, delimiter=", "), X), (".tsv", savetxt(X, delimiter="\t"), X),
    (".csv", savetxt(X, delimiter=",", header="0,1,2,3", footer="end", comments="% "), X),
    (".txt", savetxt(X, header="X Y Z T", footer="end", comments="#"), X),
    (".txt", savetxt(X[:, 0]), X[:, :1]), (".txt", savetxt(X[:1]), X[:1]),
    (".txt", savetxt(X[:, :2]), X[:, :2]), (".txt", savetxt(WHOLE, fmt="%d"), WHOLE),
    (".txt", savetxt(X - 1j * X[::-1]), X - 1j * X[::-1]),
    (".csv", savetxt(X - 1j * X[::-1], delimiter=","), X - 1j * X[::-1]),
    (".csv", frame(X).to_csv(), X), (".csv", frame(WHOLE).to_csv(), WHOLE),
    (".txt", frame(X).to_csv(sep=" "), X), (".tsv", frame(X).to_csv(sep="\t"), X),
    (".txt", frame(X[:, :2]).to_csv(sep=" "), X[:, :2]),
    (".csv", frame(X, "abcd").to_csv(index=False), X),
    (".csv", frame(X, ["x", "2y", "# of z", "t [s]"]).to_csv(), X),
    (".csv", frame(X, [0.5, 1, 2, 4], list("pqrstuv")).to_csv(), X),
    (".csv", frame(X, [2020, 2022, 2023, 2024]).to_csv(), X),
    (".csv", frame(X, "abcd", list("pqrstuv")).rename_axis("name").to_csv(quoting=1), X),
    (".csv", frame(X, "abcd").to_csv(sep=";", decimal=","), X),
    (".csv", frame(X + 2j).to_csv(), X + 2j),
    # R
    (".csv", '"","V1","V2","V3"\n"1",1.5,-2,300\n"2",4,5.25,-6e-03\n', SMALL),
    (".txt", '"V1" "V2" "V3"\n"9" 1.5 -2 300\n"2" 4 5.25 -0.006\n', SMALL),
    (".txt", "x y z\np 1.5 -2 300\nq 4 5.25 -0.006\n", SMALL),
    # MATLAB and Fortran
    (".txt", "   1.5000000e+00  -2.0000000e+00   3.0000000e+02\n   4.0D0  5.25  -0.6-002", SMALL),
    (".csv", "1.5+1i,-2+1i,300+1i\n4+1i,5.25+1i,-0.006+1i\n", SMALL + 1j),
    (".csv", "1.5+100j,2.5-100.5j,-3j\n", [[1.5 + 100j, 2.5 - 100.5j, -3j]]),
    (".txt", "(1.0,2.0) (3.0,4.0)", [[1 + 2j, 3 + 4j]]),
    (".dat", " (  1.00,-2.0D0)  ( 3.0, NaN)\n (5,6) (7.,8.)\n",
     [[1 - 2j, complex(3, NAN)], [5 + 6j, 7 + 8j]]),
    (".csv", "(1.0,2.0),(3.0,4.0)\n", [[1 + 2j, 3 + 4j]]),
    # Spreadsheets and people
    (".csv",
     "\ufeffStiffness, run 7;;\r\n;;\r\nx;y;z\r\n1,5;-2;300;\r\n\r\n4;5,25;\u22120,006;\r\n\x1a",
     SMALL),
    (".csv", "Matrix A,,\n,,\n1.5,-2,300\n4,5.25,-0.006\n", SMALL),
    (".tsv", "Matrix A\t\t\n\t\t\n1.5\t-2\t300\n4\t5.25\t-0.006\n", SMALL),
    (".csv", 'sep=,\n"x, in m",y,z\n"1.5","-2"," 300 "\n\n"4","5.25","-0.006"\n\n', SMALL),
    (".csv", "Matrix A\n% by hand\n1.5, -2, 3e2  # first\n# second\n4, +5.25, -.006", SMALL),
    (".txt", "########\nRun 7\n#-----\n1.5\t\t-2 \t300\n4\t5.25   -0.006\n", SMALL),
    (".txt", "1.5\t\t-2\t300\n4\t5.25\t-0.006\n", SMALL),
    (".csv", "Mass in kg\n1.5\n4\n\n", [[1.5], [4]]),
    (".csv", "1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]), (".csv", "nan,-Inf\n", [[NAN, -np.inf]]),
    # p?lawrite's text, as people type it and as earlier releases saved it
    (".txt", "2 1\n3\n4\n", [[3], [4]]), (".txt", "2.0 1\n3 4\n", [[2, 1], [3, 4]]),
    (".txt", "1 2\n0 0\n0.10000000000000001 -1\n", [[0, 0.1 - 1j]]),
    (".txt", "1 1\n0.100000001 0\n", [[0.100000001 + 0j]]), (".txt", "0 3\n", np.zeros((0, 3))),
    (".txt", "1 101\n" + "0.5 1\n" * 101, np.full((1, 101), 0.5 + 1j)),
    (".txt", BANNER + "2 3 1\n2 2 7\n", [[0, 0, 0], [0, 7, 0]]),
]

# The text, the line and the key that the message must name, and the matrix that the key gives.
AMBIGUOUS = [
    (".csv", frame(X).to_csv(index=False), 1, {"header": True}, X),
    (".csv", frame(X).to_csv(header=False), 1, {"index": True}, X),
    (".csv", "id,x\n1,0.5\n2,7\n", 2, {"index": False}, [[1, 0.5], [2, 7]]),
    (".csv", "0,1\n1,0\n", 1, {"header": False}, [[0, 1], [1, 0]]),
    (".csv", "name,2023,2024\np,0.5,7\n", 1, {"header": True}, [[0.5, 7]]),
    (".csv", "1.5,x,3\n4,5,6\n", 1, {"header": True}, [[4, 5, 6]]),
    (".csv", "l.5,2\n3,4\n", 1, {"skip_rows": 1}, [[3, 4]]),
    (".csv", "2024\n4,5.5\n", 2, {"header": True}, [[4, 5.5]]),
    (".tsv", "1,5\t2\n3\t4,25\n", 1, {"decimal": "comma"}, [[1.5, 2], [3, 4.25]]),
    (".csv", '"1,5","2,5"\n3,"4,25"\n', 1, {"decimal": "comma"}, [[1.5, 2.5], [3, 4.25]]),
    (".csv", "x\n1,5\n7,25\n", 2, {"decimal": "comma"}, [[1.5], [7.25]]),
    # Empty cells
    (".csv", "a,b\n1.5,2.5\n,\n3.5,4.5\n", 3, {"empty": "nan"},
     [[1.5, 2.5], [NAN, NAN], [3.5, 4.5]]),
    (".csv", "a,b\n,\n1.5,2.5\n,\n", 2, {"empty": "skip"}, [[1.5, 2.5]]),
    (".csv", '3.5\n""\n4.5\n', 2, {"empty": "nan"}, [[3.5], [NAN], [4.5]]),
    (".csv", "3.5\r\n\r\n4.5\r\n\r\n", 2, {"empty": "nan"}, [[3.5], [NAN], [4.5]]),
    (".csv", ",2.5\n0.5,1.5\n,4.5\n", 1, {"empty": "nan"}, [[NAN, 2.5], [0.5, 1.5], [NAN, 4.5]]),
    (".csv", ",1.5,-2,300\n,4,5.25,-0.006\n", 1, {"index": True}, SMALL),
    (".csv", "1.5,-2,300,\n4,5.25,-0.006,\n", 1, {"empty": "skip"}, SMALL),
    (".csv", "a,b,c\n1,2.5,\n", 2, {"empty": "nan"}, [[1, 2.5, NAN]]),
    (".txt", "\t1.5\n2.5\t\n", 1, {"empty": "nan"}, [[NAN, 1.5], [2.5, NAN]]),
    (".csv", "n,x,y\np,,\nq,1,2\n", 2, {"empty": "nan"}, [[NAN, NAN], [1, 2]]),
    (".txt", "NA NA\n1 2.5\n", 1, {"empty": "nan"}, [[NAN, NAN], [1, 2.5]]),
    # R after sorting, Fortran, and MATLAB's display
    (".txt", "x y\n4 0.5 1.5\n9 2.5 3.5\n", 2, {"index": True}, [[0.5, 1.5], [2.5, 3.5]]),
    (".txt", "2*0.\n1.5 2.5\n", 1, {"skip_rows": 1}, [[1.5, 2.5]]),
    (".txt", "Matrix\n********\n1.5 2.5\n", 2, {"skip_rows": 2}, [[1.5, 2.5]]),
    (".txt", "2*0., 1.5\n2*1., 3.5\n", 1, {"index": True}, [[1.5], [3.5]]),
    (".txt", "1.0e+03 *\n1.5000 0.2500\n", 1, {"skip_rows": 1}, [[1.5, 0.25]]),
    # A table, or p?lawrite's text
    (".txt", "5 7\n3 4\n", 2, {"format": "table"}, [[5, 7], [3, 4]]),
    (".txt", "1 2\n3 4\n5 6\n", 1, {"format": "table"}, [[1, 2], [3, 4], [5, 6]]),
    (".txt", "1 2\n3 4\n5 6\n", 1, {"format": "lawrite"}, [[3 + 4j, 5 + 6j]]),
    (".txt", "1 1\n0.333333333333333 2.5\n", 1, {"format": "table"},
     [[1, 1], [0.333333333333333, 2.5]]),
]

FAULTS = [
    (".csv", "1.5,2\n#NAME?,4\n5.5,6\n", "line 2", '"#NAME?"'),
    *((".csv", f"{error}\n1.5\n", "line 1", error[:4])
      for error in ("#NAME?", "#N/A", "#WERT!", "Err:502", "#####", "null", "TRUE", "-", "1O")),
    (".csv", "1.5,2\n#1.5,4\n", "line 2", "comment"),
    (".csv", "p,1.5,2\n% growth,3,4\n", "line 2", "comment or a row"),
    (".csv", "TRUE,1.5\nFALSE,2.5\n", "line 1", '"TRUE"'),
    (".csv", "\u20ac1.5,2\n\u20ac2.5,3\n", "line 1", "not a number"),
    (".csv", '"(1,234)",2\n', "line 1", "not a number"), (".csv", "(1,5);2\n", "line 1"),
    (".csv", ROWS + "1,2\n" + ROWS + "x\n", "line 41", "2 values, but line 1 has 3"),
    (".csv", ROWS + "1,2,3,4\n", "line 41", "4 values"),
    (".csv", ROWS + "1,,3\n", "line 41", "cell 2 is empty"),
    (".csv", ROWS + ",,\n" + ROWS, "line 41", '"empty"'),
    (".csv", ROWS + "1,2\0,3\n", "line 41", "not text"),
    (".csv", ROWS + "# note\r1,2,3\n", "line 41", "CR alone"),
    (".csv", ROWS + "1,1e999,3\n", "line 41", "out of range"),
    (".csv", "1,5;1.234\n", "one decimal mark"), (".csv", "1,2\r3,4\r", "CR alone"),
    (".csv", "", "empty"), (".csv", "a,b\n", "row of numbers"),
    (".csv", "1," * 50000 + "1\n" + "1\n" * 50000, "line 2"),
    (".mtx", BANNER.replace("general", "symmetric") + "2 2 3\n2 1 5\n1 1 1\n1 2 5\n", "line 5",
     "line 3", "one triangle"),
]


class Text(unittest.TestCase):
    context = weft.Context(WORLD)

    def write(self, ending, *pieces):
        WORLD.Barrier()
        if WORLD.rank == 0:
            Path("a" + ending).unlink(missing_ok=True)
            with open("a" + ending, "wb") as file:
                file.writelines(piece.encode() if isinstance(piece, str) else piece
                                for piece in pieces)
        WORLD.Barrier()
        return "a" + ending

    def load(self, path, dtype=None, **keys):
        return self.context.load(path, dtype, block=2, **keys).gather(None)

    def assert_read(self, path, matrix, dtype=None, **keys):
        np.testing.assert_array_equal(self.load(path, dtype, **keys), matrix,
                                      Path(path).read_text()[:300])

    def assert_refused(self, path, *words, dtype=None, **keys):
        with self.assertRaises(weft.ReadError, msg=words) as caught:
            self.load(path, dtype, **keys)
        for word in words:
            self.assertIn(word, str(caught.exception))

    def test_what_is_usual_needs_no_key(self):
        for ending, text, matrix in READABLE:
            self.assert_read(self.write(ending, text), matrix)

    def test_what_is_ambiguous_names_its_line_and_key(self):
        for ending, text, line, keys, matrix in AMBIGUOUS:
            path = self.write(ending, text)
            self.assert_refused(path, f": line {line}:", *(f'"{key}"' for key in keys))
            self.assert_read(path, matrix, **keys)

    def test_faults(self):
        for ending, text, *words in FAULTS:
            self.assert_refused(self.write(ending, text), *words)

    def test_pandas_never_loses_a_missing_value(self):
        """Without `empty` a frame with gaps is refused, and with it nothing is left out."""
        random = np.random.default_rng(3)
        labels = [(False, False), (True, False), (True, True)]
        for separator, (header, index), shape, names, _ in itertools.product(
                ",;\t", labels, [(1, 2), (3, 1), (2, 2), (3, 3)], [False, True], range(3)):
            x = np.where(random.random(shape) < 0.5, NAN, random.uniform(1, 2, shape))
            x.flat[random.integers(x.size)] = NAN
            table = frame(x, "abc"[:shape[1]], list("pqr"[:shape[0]]) if names else None)
            path = self.write(".csv", table.to_csv(sep=separator, header=header, index=index))
            self.assert_refused(path)
            if not np.isnan(x).all():
                self.assert_read(path, x, empty="nan")

    def test_what_was_left_out(self):
        for text, keys, left_out in [
                ("1.5,2\n\n3,4\n", {}, ""), ("# x,y\n1.5,2\n", {}, "line 1 (comment)"),
                ("9 9\n8\nTitle\n\n,x,y,\n0,1.5,2,\n# a\n,,,\n1,3,4,\n% b\n",
                 {"skip_rows": 2, "empty": "skip"},
                 "lines 1 to 2 (skip_rows), lines 3 to 4 (title), line 5 (names), 2 of lines 7 to "
                 "10 (comment), line 8 (empty), column 1 (index), the columns after 3 (empty)")]:
            facts = self.context.inspect(self.write(".csv", text), **keys)
            self.assertEqual(facts.left_out, left_out)

    def test_complex_text_of_whole_numbers(self):
        """An earlier release saved the first text. What is saved now is never ambiguous."""
        self.assert_read(self.write(".txt", "1 2\n3 4\n5 6\n"), [[3 + 4j, 5 + 6j]], "complex64")
        for matrix, dtype in itertools.product(([[3 + 4j, 5 + 6j]], [[complex(NAN, NAN)]]), "FD"):
            self.context.scatter(np.array(matrix, dtype)).save("saved.txt")
            self.assert_read("saved.txt", matrix)

    def test_numbers_are_rounded_as_python_rounds_them(self):
        random = np.random.default_rng(5)
        values = random.standard_normal(90000) * 10.0 ** random.integers(-40, 40, 90000)
        texts = [format(value, f".{number % 22}{'efg'[number % 3]}")
                 for number, value in enumerate(values)]
        texts += ["9007199254740993", "4.9e-324", "2.4e-324", "1e-99999999999999999999",
                  "1.7976931348623158e308", f"{5e-324:.1074f}", "0e999999999999"]
        column = np.array([[float(text)] for text in texts])
        self.assert_read(self.write(".csv", "\n".join(texts)), column)
        self.assert_read(self.write(".csv", ";".join(texts).replace(".", ",")), column.T)
        fortran = "\n".join(texts).replace("e", "D")
        self.assert_read(self.write(".txt", f"{len(texts)} 1\n", fortran), column)

    def test_a_finite_value_never_becomes_infinite(self):
        largest = float(np.finfo("f4").max)
        self.assert_read(self.write(".csv", "3.4028235e38,-inf\n"), [[largest, -np.inf]], "f4")
        for ending, text, *words in [(".csv", "1.5,2\n3,1e39\n", "line 2", "cell 2"),
                                     (".csv", "1.5,2-1e39j\n", "line 1", "cell 2"),
                                     (".txt", "2 1\n1\n-1e39\n", "line 3"),
                                     (".mtx", BANNER + "2 2 1\n1 2 1e39\n", "line 3")]:
            self.assert_refused(self.write(ending, text), *words, '"type"', dtype="complex64")
        for value, order, block_sizes in (1e39, "C", None), (1e39j, "F", 2):
            matrix = np.zeros((3, 5), type(value), order)
            matrix[1, 3] = value
            np.save(data := io.BytesIO(), matrix)
            self.assert_refused(self.write(".npy", data.getvalue()), "[1, 3]", '"type"',
                                dtype="F" if value.imag else "f", block_sizes=block_sizes)

    def test_absurd_files_are_refused_early(self):
        """Each compressed one stands for 4 GB of text."""
        def packed(start, filler):
            member = gzip.compress(filler.encode() * (2**22 // len(filler)), 6)
            return self.write(".mtx.gz", gzip.compress(start.encode()), *[member] * 1000)

        for start, filler, words in [("1 1 4000000000\n", "1 1 1\n", "at most"),
                                     ("1 1 1\n", "1 1 1\n", "more entries"),
                                     ("9999 9999 4000000000\n", "1 1 1\n", "unpack"),
                                     ("1 1 1\n", "1 ", "longer than"), ("%", "x", "longer than"),
                                     ("1 1 1\n1 1 1\n", "\n", "blank lines"),
                                     ("", "% a comment\n", "comments")]:
            self.assert_refused(packed(BANNER + start, filler), words)
        self.assert_refused(self.write(".csv", "," * 2**20), "line 1", '"empty"')
        self.assert_refused(self.write(".csv", "(" * 2**20, '"' * 2**20), "line 1")
        self.assert_refused(self.write(".csv", "1,2\n", *[b"," * 2**20] * 17), "line 2", "16 MiB")
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 500 << 10)

    def test_what_is_only_long_is_read(self):
        row = self.write(".csv", *["0.12345678901234567," * 1000] * 900, "1")
        self.assertEqual(self.context.inspect(row).shape, (1, 900001))
        zeros = self.write(".mtx.gz", gzip.compress(b"%%MatrixMarket matrix array real general\n"
                                                    b"2048 2048\n"),
                           *[gzip.compress(b"0.0000000000000000e+00\n" * 2**16)] * 64)
        self.assertEqual(self.context.inspect(zeros).shape, (2048, 2048))


if __name__ == "__main__":
    # Run as "python -m mpi4py", a rank that fails ends the others, which would wait for it.
    unittest.main(failfast=True)
