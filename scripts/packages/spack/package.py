"""Spack's recipe. Copy it to packages/weft/ in a repository of yours; see docs/install.md."""

from spack.package import *  # noqa: F403
from spack_repo.builtin.build_systems.cmake import CMakePackage

# flake8: noqa: F405


class Weft(CMakePackage):
    """Distributed matrix multiply, transpose and redistribution, dense and block-sparse."""

    # It has no public address, so it is built from a checkout, with `spack dev-build`.
    has_code = False
    version("main")

    variant("command", default=True, description="The weft command")
    variant("fortran", default=True, description="The Fortran module")
    variant("python", default=False, description="The Python package")
    variant("scalapack", default=False, description="ScaLAPACK, as the command's reference")
    variant("hdf5", default=False, description="HDF5 files")
    variant("cuda", default=False, description="The CUDA back end")
    variant("opencl", default=False, description="The OpenCL back end")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("python@3.6:", type="build", when="+fortran")
    depends_on("cmake@3.19:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3.1:")
    depends_on("blas")
    depends_on("hwloc@2:")
    depends_on("zlib-api")
    depends_on("cjson", when="+command")
    depends_on("scalapack", when="+scalapack")
    depends_on("hdf5@1.10.7:", when="+hdf5")
    depends_on("cuda@12:", when="+cuda")
    depends_on("opencl", when="+opencl")
    depends_on("clblast", when="+opencl")
    with when("+python"):
        extends("python")
        depends_on("python@3.9:", type=("build", "run"))
        depends_on("py-numpy@1.21:", type="run")
        depends_on("py-mpi4py@3.1:", type="run")

    def cmake_args(self) -> "list[str]":
        options = {"COMMAND": "command", "FORTRAN": "fortran", "PYTHON_PACKAGE": "python",
                   "HDF5": "hdf5", "CUDA": "cuda", "OPENCL": "opencl"}
        arguments = [self.define_from_variant("WEFT_" + key, name) for key, name in options.items()]
        arguments.append(self.define("BLAS_LIBRARIES", self.spec["blas"].libs.joined(";")))
        if self.spec.satisfies("+scalapack"):
            arguments.append(self.define("ScaLAPACK_LIBRARY", self.spec["scalapack"].libs[0]))
        if self.spec.satisfies("+python"):
            arguments.append(self.define("WEFT_PYTHON_DIR", self["python"].platlib))
        return arguments
