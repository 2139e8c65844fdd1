"""Text and raw files, dense and block-sparse: SciPy writes the inputs and checks the outputs."""

import gzip
import itertools
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from command import CommandTest

RANDOM = np.random.default_rng(11)
STORAGES = [{"block": 3}, {"storage": "block-sparse", "block_sizes": [2, 0, 5]}]
CLEAN = "%%MatrixMarket matrix coordinate real general\n3 4 3\n1 1 0.001\n2 4 -2.5\n3 2 7\n"


def thin_matrix(rows, columns, share=0.2):
    return RANDOM.uniform(-1, 1, (rows, columns)) * (RANDOM.random((rows, columns)) < share)


def read(path):
    matrix = scipy.io.mmread(path)
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


class MarketTest(CommandTest):
    def assert_read_as(self, expected, ranks=3, **keys):
        """`expected` maps file names to matrices. Each is transposed in both storages."""
        cases = list(itertools.product(expected, STORAGES))
        self.records([{"operation": "transpose", "a.file": name, "c.save": f"out{number}.npy",
                       **storage, **keys} for number, (name, storage) in enumerate(cases)],
                     ranks=ranks)
        for number, (name, _) in enumerate(cases):
            with self.subTest(name):
                np.testing.assert_allclose(np.load(f"out{number}.npy").T, expected[name],
                                           rtol=1e-15, atol=0)

    def test_every_field_and_symmetry(self):
        real = thin_matrix(19, 19)
        values = {"real": real, "integer": np.rint(9 * real).astype(int),
                  "complex": real + 1j * real[::-1]}
        expected = {}
        for field, x in values.items():
            forms = {"general": x[:, :11], "symmetric": x + x.T, "skew-symmetric": x - x.T}
            if field == "complex":
                forms["hermitian"] = x + x.conj().T
            for symmetry, matrix in forms.items():
                name = f"{field}-{symmetry}.mtx"
                scipy.io.mmwrite(name, scipy.sparse.coo_matrix(matrix), field=field, precision=17,
                                 symmetry=symmetry)
                expected[name] = matrix
                # Some SciPy versions put a diagonal into skew arrays, against the format.
                if symmetry != "skew-symmetric":
                    scipy.io.mmwrite("array-" + name, matrix, field=field, precision=17,
                                     symmetry=symmetry)
                    expected["array-" + name] = matrix
        scipy.io.mmwrite("pattern.mtx", scipy.sparse.coo_matrix(real + real.T), field="pattern",
                         symmetry="symmetric")
        expected["pattern.mtx"] = real + real.T != 0
        Path("skew.mtx").write_text("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3")
        expected["skew.mtx"] = [[0, -1, -2], [1, 0, -3], [2, 3, 0]]
        Path("z.mtx.gz").write_bytes(gzip.compress(Path("real-general.mtx").read_bytes()))
        expected["z.mtx.gz"] = expected["real-general.mtx"]
        self.assert_read_as(expected, ranks=4)

    def test_a_symmetry_is_loaded_and_saved(self):
        x = thin_matrix(19, 19) + 1j * thin_matrix(19, 19)
        forms = {"symmetric": x + x.T, "hermitian": x + x.conj().T, "skew-symmetric": x - x.T}
        for symmetry, matrix in forms.items():
            scipy.io.mmwrite(f"{symmetry}.mtx", scipy.sparse.coo_matrix(matrix), precision=17)
        cases = list(itertools.product(forms, ("lower", "upper")))
        self.records([{**STORAGES[1], "a.file": f"{symmetry}.mtx", "a.triangle": triangle,
                       "a.structure": symmetry.replace("skew-", "anti"), "b.same_as": "a",
                       "a.save": f"{triangle}-{symmetry}.mtx", "c.triangle": triangle,
                       "c.save": f"square-{triangle}-{symmetry}.mtx"}
                      for symmetry, triangle in cases], ranks=4)
        for symmetry, triangle in cases:
            matrix, name = forms[symmetry], f"{triangle}-{symmetry}.mtx"
            self.assertEqual(scipy.io.mminfo(name)[2:],
                             (np.count_nonzero(np.tril(matrix)), "coordinate", "complex", symmetry))
            np.testing.assert_array_equal(read(name), matrix)
            keep = np.tril if triangle == "lower" else np.triu
            np.testing.assert_allclose(read(f"square-{name}"), keep(matrix @ matrix), atol=1e-14)

    def test_repeated_entries_must_not_overflow(self):
        for storage, (letter, value) in itertools.product(STORAGES, [("d", 1e308), ("s", -3e38)]):
            Path("a.mtx").write_text(CLEAN.replace("3 4 3", f"3 4 5\n3 4 {value}\n3 4 {value}"))
            self.assert_refused({"operation": "transpose", "a.file": "a.mtx", "type": letter,
                                 **storage}, "a.mtx", "sum", "row 3 and column 4")

    def test_files_as_people_save_them(self):
        forms = [CLEAN, CLEAN.rstrip(), "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.upper(),
                 CLEAN.replace("\n", " \n\n\t "), CLEAN.replace("0.001", "1D-3"),
                 CLEAN.replace(" 7", " 7.# seven").replace("2.5", "2.5#x").replace("01", "01%x"),
                 CLEAN.replace(" 7", " +.7E+01 % seven\n%" + "long " * 2000),
                 CLEAN.replace("3 4 3", "% who, when\n3 4 4\n2 4 1").replace("-2.5", "-3.5")]
        for number, text in enumerate(forms):
            Path(f"{number}.mtx").write_bytes(text.encode())
        matrix = [[0.001, 0, 0, 0], [0, 0, 0, -2.5], [0, 7, 0, 0]]
        self.assert_read_as({f"{number}.mtx": matrix for number in range(len(forms))}, ranks=7)

    def test_bad_files_are_refused_with_their_line(self):
        job = {"operation": "transpose", "a.file": "bad.mtx"}
        for text, *words in [
                (CLEAN.replace("2 4 -", "2 5 -"), "line 4", "column index is 5"),
                (CLEAN.replace("3 2 7", "0 2 7"), "line 5", "row index is 0"),
                (CLEAN.replace("-2.5", "-2,5"), "line 4", '"-2,5" is not a number'),
                *((CLEAN.replace("-2.5", word), "line 4", f'"{word}" is not a number')
                  for word in ("1.#INF", "-1.#IND", "1.#QNAN", "2.5%")),
                (CLEAN.replace("-2.5", "1e9999"), "line 4", '"1e9999", is out of range'),
                (CLEAN.replace(" 7", ""), "line 5", "value is missing"),
                (CLEAN.replace(" 7", " 7 1"), "line 5", "more than"),
                (CLEAN + "\n1 2 3\n", "line 7", "more entries than the 3"),
                (CLEAN.replace("3 4 3", "3 4 9000000000000"), "line 5", "ends after 3"),
                ("%%MatrixMarket matrix array real general\n900000 900000\n1\n", "ends after 1"),
                (CLEAN.replace("general", "symmetric"), "line 2", "square"),
                (CLEAN.replace("real", "quaternion"), "line 1", "quaternion"),
                (CLEAN.replace("\n", "\r"), "line 1", "CR alone"),
                (CLEAN.split("\n", 1)[1], "line 1", "%%MatrixMarket")]:
            Path("bad.mtx").write_text(text)
            self.assert_refused(job, "bad.mtx", *words, ranks=3)
        Path("cut.mtx.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
        self.assert_refused({**job, "a.file": "cut.mtx.gz"}, "cut.mtx.gz", "cut off")

    def test_saved_files_read_back_exactly(self):
        matrix = thin_matrix(310, 270, 0.5) + 1j * thin_matrix(310, 270, 0.5)
        np.save("a.npy", matrix.T)
        names = [f"{number}.{ending}" for number in range(2)
                 for ending in ("mtx", "mtx.gz", "txt", "bin")]
        self.records([{"operation": "transpose", "a.file": "a.npy", "c.save": name,
                       **STORAGES[int(name[0])]} for name in names], ranks=2)
        for number in range(2):
            np.testing.assert_array_equal(read(f"{number}.mtx"), matrix)
            np.testing.assert_array_equal(read(f"{number}.mtx.gz"), matrix)
            np.testing.assert_array_equal(np.fromfile(f"{number}.bin", complex), matrix.ravel("F"))
            np.testing.assert_array_equal(np.loadtxt(f"{number}.txt", skiprows=1) @ [1, 1j],
                                          matrix.ravel("F"))
        self.assert_read_as({"1.mtx": matrix, "0.txt": matrix, "0.bin": matrix}, type="z", m=270,
                            n=310)
        self.assert_refused({"operation": "transpose", "a.file": "0.bin", "size": 9}, "0.bin",
                            "9 x 9")
        self.assert_refused({"operation": "transpose", "a.file": "0.bin"}, '"n" is not given')

    def test_zeros_keep_their_signs(self):
        Path("a.txt").write_text("2 2\n-0.0 3\n0 -0\n-1e-9999 -0D0\n-inf 0\n")
        Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n3 3 6\n"
                                 "2 1 -0.0\n2 2 4\n2 2 -4\n3 1 -0\n3 1 5\n3 3 0\n")
        job = {"operation": "transpose", "verify": "none", "block": 1}
        self.records([{**job, "a.file": "a.txt", "a.save": "txt.npy"},
                      {**job, "a.file": "a.mtx", "a.save": "mtx.npy", "type": "s"},
                      {**job, "a.file": "a.mtx", "a.save": "sparse.npy", "type": "s",
                       **STORAGES[1]},
                      {**job, "a.file": "a.mtx", "a.save": "sparse.mtx", **STORAGES[1]}], ranks=3)
        listed = np.array([[-0.0, 3, -0.0, -0.0], [0, -0.0, -np.inf, 0]]).view(complex)
        self.assertEqual(np.load("txt.npy").tobytes(), listed.tobytes())
        summed = np.array([[0, -0.0, 5], [-0.0, 0, 0], [5, 0, 0]], "f4")
        for name in "mtx.npy", "sparse.npy":
            self.assertEqual(np.load(name).tobytes(), summed.tobytes())
        self.assertEqual(sorted(Path("sparse.mtx").read_text().splitlines()[2:]),
                         ["1 3 5", "3 1 5"])

    def test_sparse_products(self):
        a, b, c = thin_matrix(60, 50, 0.02), thin_matrix(60, 70, 0.02), thin_matrix(50, 70, 0.02)
        for name, matrix in zip("abc", (a, b, c)):
            scipy.io.mmwrite(name + ".mtx", scipy.sparse.coo_matrix(matrix), precision=17)
        expected = 2 * a.T @ b - c
        np.save("expected.npy", expected)
        job = {"storage": "block-sparse", "block_sizes": {"m": [5], "n": [7], "k": [4]},
               "trans_a": "T", "alpha": 2, "beta": -1, "repeat": 2, "a.file": "a.mtx",
               "b.file": "b.mtx", "c.file": "c.mtx"}
        checks = ["probe", "scalapack", {"file": "expected.npy"}]
        variants = [{"c.save": "all.mtx"}, {"retain_sparsity": True, "c.save": "kept.mtx"},
                    {"filter_eps": 0.3, "c.save": "filtered.mtx"}]
        records = self.records([{**job, **variant, "verify": verify} for variant in variants
                                for verify in checks], ranks=6, status=5)

        def pattern(matrix, rows, columns):
            return matrix.reshape(-1, rows, matrix.shape[1] // columns, columns).any(axis=(1, 3))

        products = (pattern(a.T, 5, 4).astype(int) @ pattern(b, 4, 7)).sum()
        self.assertEqual(records[0]["flops"], 2 * 5 * 7 * 4 * products)
        shape, = records[0]["shapes"]
        self.assertEqual([shape[key] for key in ("m", "n", "k", "products")], [5, 7, 4, products])
        self.assertEqual(records[0]["blocks"]["a"], pattern(a, 4, 5).sum())
        np.testing.assert_allclose(read("all.mtx"), expected, rtol=0, atol=1e-15)
        mask = np.kron(pattern(c, 5, 7), np.ones((5, 7)))
        np.testing.assert_allclose(read("kept.mtx"), expected * mask, rtol=0, atol=1e-15)
        self.assertGreater(records[-1]["shapes"][0]["filtered"], 0)
        self.assertLess(abs(read("filtered.mtx") - expected).max(), 0.6)

    def test_generated_sparse_matrices(self):
        job = {"storage": "block-sparse", "size": 400, "block_sizes": [3, 5], "type": "c",
               "a.occupancy": 0.2, "b": {"occupancy": 0.3, "pattern": "decay"}, "filter_eps": 1e-4}
        record, = self.records({**job, "c.save": "one.npy", "b.save": "b.npy"})
        again, = self.records({**record["job"], "ranks": 4, "grid": [2, 2], "a": {"occupancy": 0.2},
                               "b": job["b"], "c": {"save": "four.npy"}}, "--against", "limit",
                              "--against", "scalapack", ranks=4)
        self.assertNotIn("does not apply", self.last.stderr)
        self.assertEqual((record["flops"], record["blocks"]), (again["flops"], again["blocks"]))
        np.testing.assert_allclose(np.load("one.npy"), np.load("four.npy"), rtol=0, atol=1e-5)
        self.assertAlmostEqual(record["blocks"]["a"] / 100**2, 0.2, delta=0.02)
        self.assertAlmostEqual(record["blocks"]["b"] / 100**2, 0.3, delta=0.02)
        b = abs(np.load("b.npy"))
        self.assertLess(np.diag(b, 40).max(), 1e-4 * np.diag(b).max())

    def test_a_cloud(self):
        """With ones as values, an element tells the distance of two points, in reaches."""
        job = {"storage": "block-sparse", "operation": "transpose", "size": 600, "block_sizes": [1],
               "a.pattern": "cloud", "a.fill": "ones"}
        shares = [0, 0.02, 0.3, 0.8, 0.98, 1]
        records = self.records(
            [{**job, "a.occupancy": share, "a.save": f"{share}.npy"} for share in shares]
            + [{**job, "a.occupancy": 0.3, "m": 230, "ranks": 1}], ranks=2)
        for share, record in zip([*shares, 0.3], records, strict=True):
            places = record["job"]["m"] * record["job"]["n"]
            self.assertAlmostEqual(record["blocks"]["a"] / places, share, delta=0.02 * share**0.5)
        distances = -np.log10(np.load("1.npy")) / 10 * 0.75**0.5
        np.testing.assert_array_equal(distances, distances.T)
        self.assertTrue((distances[:40, None] <= distances[:40, :, None] + distances + 1e-12).all())
        for share in 0.02, 0.3:
            reach = (3 * share / 4 / np.pi)**(1 / 3)
            np.testing.assert_allclose(np.load(f"{share}.npy"),
                                       (distances < reach) * 1e-10**(distances / reach), rtol=1e-9)

    def test_wrong_sparse_jobs(self):
        job = {"storage": "block-sparse", "size": 10}
        self.assert_refused({**job, "block_sizes": [0, 0]}, '"block_sizes"')
        self.assert_refused({**job, "block_sizes": {"q": [2]}}, '"block_sizes"')
        self.assert_refused({**job, "a.occupancy": 10}, '"a.occupancy"', "0 to 1")
        self.assert_refused({**job, "operation": "redistribute"}, "multiply or transpose")
        self.assert_refused({**job, "size": 3_000_000}, "not enough memory", status=3)


if __name__ == "__main__":
    unittest.main()
