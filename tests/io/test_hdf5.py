"""HDF5 files from the library, against h5py, on every rank."""

import itertools
import os
import unittest
from pathlib import Path

import h5py
import numpy
import scipy.sparse

import weft
from case import TYPES, WORLD, Case
from in_parallel import Abort


def write(name, fill, **options):
    WORLD.Barrier()
    if WORLD.rank == 0:
        with h5py.File(name, "w", **options) as file:
            fill(file)
    WORLD.Barrier()
    return name


def add_sparse(file, name, matrix, index=numpy.int32, **options):
    group = file.create_group(name)
    group.attrs.update({"shape": matrix.shape, "encoding-type": f"{matrix.format}_matrix"})
    group.create_dataset("data", data=matrix.data, **options)
    for key in "indices", "indptr":
        group.create_dataset(key, data=getattr(matrix, key).astype(index), **options)


class Files(Case):
    def thin(self, rows, columns, dtype="float64"):
        return self.array(rows, columns, dtype) * (self.random.random((rows, columns)) < 0.2)

    def test_dense_datasets_load(self):
        storages = {}, {"chunks": (5, 4)}, {"compression": "gzip", "shuffle": True}
        for dtype, options in itertools.product([*TYPES, ">f8", "f2", "i2", "u8", "?"], storages):
            x = (abs(9 * self.array(23, 17)).astype(dtype) if dtype not in TYPES
                 else self.array(23, 17, dtype))
            write("a.h5", lambda file: file.create_dataset("deep/x", data=x, **options))
            a = self.context.load("a.h5", grid=self.grid())
            self.assertEqual(a.dtype, dtype if dtype in TYPES else "f4" if dtype == "f2" else "f8")
            numpy.testing.assert_array_equal(a.gather(None), x)
            numpy.testing.assert_array_equal(
                self.context.load("a.h5", complex, block_sizes=4).gather(None).toarray(), x)

    def test_long_rows_are_converted_in_parts(self):
        x = self.array(3, 30011, "float32")
        write("a.hdf5", lambda file: file.create_dataset("x", data=x))
        self.check(self.context.load("a.hdf5", float), x.astype(float))

    def test_sparse_groups_load(self):
        for dtype, form, index in itertools.product(TYPES[1:3], ["csr", "csc"], ["i4", "u8"]):
            x = self.thin(31, 22, dtype)
            write("a.h5", lambda file: add_sparse(
                file, "x", scipy.sparse.csr_matrix(x).asformat(form), index, compression="gzip"))
            self.assertTrue(self.context.load("a.h5").is_sparse)
            for options in {}, {"block_sizes": 5}, {"block": 3}:
                self.check(self.context.load("a.h5", grid=self.grid(), **options), x)

    def test_matlab_is_the_right_way_round(self):
        x, s = self.array(4, 7, "complex128"), scipy.sparse.csc_matrix(self.thin(9, 5))

        def fill(file):
            file["z"] = x.T.copy().view([("real", "f8"), ("imag", "f8")])
            file["text"] = numpy.ones((3, 1), "u2")
            file["s/data"], file["s/ir"], file["s/jc"] = s.data, s.indices, s.indptr.astype("u8")
            file["s"].attrs["MATLAB_sparse"] = numpy.uint64(9)
            for name, kind in ("z", "double"), ("s", "double"), ("text", "char"):
                file[name].attrs["MATLAB_class"] = numpy.bytes_(kind)

        write("m.mat", fill, userblock_size=512)
        self.check(self.context.load("m.mat", dataset="z"), x)
        self.check(self.context.load("m.mat", dataset="s"), s.toarray())
        self.refuses(OSError, r"2 matrices: s \(sparse, 9 x 5\), z \(4 x 7\)", self.context.load,
                     "m.mat")
        self.refuses(ValueError, "only be read", self.context.zeros(2).save, "m.mat")

    def test_saves_keep_the_rest(self):
        def fill(file):
            file["other"], file["out/dense"], file.attrs["author"] = [1, 2], [3], "me"
            file["link"] = h5py.SoftLink("/other")

        write("b.h5", fill, userblock_size=512)
        for dtype, shape in zip(TYPES, [(13, 9), (1, 40), (0, 3), (30, 30)]):
            x = self.thin(*shape, dtype)
            self.scatter(x, block=2, grid=self.grid()).save("b.h5", dataset="out/dense")
            self.scatter(x, block_sizes=4, grid=self.grid()).save("b.h5")
            with h5py.File("b.h5") as file:
                group = file["matrix"]
                self.assertEqual((list(file["link"]), file.attrs["author"], file["out/dense"].dtype,
                                  group.attrs["encoding-type"]),
                                 ([1, 2], "me", dtype, "csr_matrix"))
                numpy.testing.assert_array_equal(file["out/dense"][()], x)
                numpy.testing.assert_array_equal(scipy.sparse.csr_matrix(
                    tuple(group[key][()] for key in ("data", "indices", "indptr")),
                    group.attrs["shape"]).toarray(), x)
        self.scatter(x, block_sizes=4).hermitian().save("c.h5")
        self.check(self.context.load("c.h5"),
                   numpy.tril(x, -1) + numpy.tril(x, -1).T.conj() + numpy.diag(x.diagonal().real))

    def test_refusals_lose_nothing(self):
        def fill(file):
            file["cube"], file["group/list"], file["words"] = numpy.ones((2, 2, 2)), [1], [[b"a"]]

        before = Path(write("c.h5", fill)).read_bytes()
        held = r"cube \(3-dimensional\), group/list \(1-dimensional\), words \(not numbers\)"
        self.refuses(weft.ReadError, "no matrix; it holds " + held, self.context.load, "c.h5")
        self.refuses(weft.ReadError, 'no matrix "x"; it holds ' + held, self.context.load, "c.h5",
                     dataset="x")
        a = self.context.eye(3)
        self.refuses(weft.WriteError, "is a group", a.save, "c.h5", dataset="group")
        self.refuses(weft.WriteError, "cannot write", a.save, "c.h5", dataset="cube/x")
        self.refuses(ValueError, "needs a file of HDF5", a.save, "c.npy", dataset="x")
        self.assertEqual(Path("c.h5").read_bytes(), before)
        WORLD.Barrier()
        if WORLD.rank == 0:
            Path("text.h5").write_text("notes")
            Path("cut.h5").write_bytes(before[:len(before) // 2])
        self.refuses(weft.WriteError, "not an HDF5 file", a.save, "text.h5")
        self.refuses(weft.ReadError, "truncated", self.context.load, "cut.h5")
        self.assertEqual([name for name in os.listdir() if "part" in name], [])

    def test_damaged_lists_are_refused(self):
        for key, place, value in ("indices", -1, 9), ("indptr", 3, 99), ("indptr", 0, -1):
            def fill(file):
                add_sparse(file, "x", scipy.sparse.eye(9, format="csr"))
                file["x"][key][place] = value

            self.refuses(weft.ReadError, "do not fit", self.context.load, write("d.h5", fill))


if __name__ == "__main__":
    unittest.main(testRunner=unittest.TextTestRunner(resultclass=Abort))
