"""What CMake accepts as BLAS and as hwloc."""

import os
import subprocess
import unittest
from pathlib import Path

from command import ROOT, CommandTest

STAND_INS = Path(os.environ["STAND_INS"])


class ConfigureTest(CommandTest):
    def configure(self, module, *options, succeeds):
        """Runs one of Weft's CMake files alone, and gives the output as one line."""
        Path("CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(part C)\nfind_package(Threads)\n"
            f'include("{ROOT}/scripts/cmake/{module}.cmake")\n')
        result = subprocess.run([os.environ["CMAKE"], "-S", ".", "-B", "build", *options],
                                capture_output=True, text=True, timeout=120)
        output = " ".join((result.stdout + result.stderr).split())
        self.assertEqual(result.returncode == 0, succeeds, output)
        return output

    def test_a_site_with_only_another_blas(self):
        Path("site/lib").mkdir(parents=True)
        source = b"void sgemm_(void) {} double dasum_(int *n, double *x) { return *x; }"
        subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", "site/lib/libblis.so"],
                       input=source, check=True)
        only_the_site = (f"-DCMAKE_FIND_ROOT_PATH={self.folder}/site",
                         "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY")
        self.assertRegex(self.configure("Blas", *only_the_site, succeeds=True),
                         r"Weft's BLAS: \S*/site/lib/libblis.so")
        self.assertIn("BLAS was not found",
                      self.configure("Blas", "-DBLA_VENDOR=FlexiBLAS", succeeds=False))

    def test_64_bit_integers_are_recognised(self):
        for variable in "OpenBLAS_LIBRARY", "BLAS_LIBRARIES":
            output = self.configure("Blas", "-UOpenBLAS_LIBRARY",
                                    f"-D{variable}={STAND_INS}/libstand_in_wide.so", succeeds=True)
            self.assertIn("libstand_in_wide.so has 64-bit integers", output)

    def test_hwloc_1_is_refused(self):
        Path("hwloc.h").write_text("#define HWLOC_API_VERSION 0x00010b00\n")
        output = self.configure("Dependencies", f"-Dhwloc_INCLUDE_DIR={self.folder}",
                                succeeds=False)
        self.assertIn("needs hwloc 2", output)


if __name__ == "__main__":
    unittest.main()
