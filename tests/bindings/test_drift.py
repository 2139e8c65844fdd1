"""Both bindings offer all of the headers, with the constants and sizes that a C compiler finds."""

import ctypes
import os
import re
import subprocess
import unittest
from enum import EnumMeta
from pathlib import Path

from command import ROOT
from weft import constants, signatures

HEADERS = re.sub(r"/\*.*?\*/", "", "".join((ROOT / "src/include" / name).read_text()
                                           for name in ("weft.h", "weft_plan.h")), flags=re.S)
FUNCTIONS = set(re.findall(r"^WEFT_API [^(]*?(\w+)\(", HEADERS, re.M))
CONSTANTS = re.findall(r"\b(WEFT_(?!API)\w+) (?:=|[\d(])", HEADERS)
STRUCTS = re.findall(r"typedef struct \{.*?\} (\w+);", HEADERS, re.S)


def output_of(compiler, file, lines, *options):
    Path(file).write_text("\n".join([*lines, ""]))
    subprocess.run([compiler, *options, file, "-o", "program"], check=True)
    return subprocess.run("./program", check=True, capture_output=True, text=True).stdout.split()


def values_in_c(expressions):
    lines = ["#include <stdio.h>", "#include <weft_plan.h>", "int main(void) {",
             *(f'printf("%ld ", (long)({each}));' for each in expressions), "}"]
    return list(map(int, output_of("cc", "values.c", lines, "-DWEFT_WITHOUT_MPI",
                                   f"-I{ROOT}/src/include")))


class Drift(unittest.TestCase):
    def test_each_function_is_behind_a_python_method(self):
        code = "".join(path.read_text() for path in (ROOT / "src/python/weft").glob("*.py"))
        called = set(re.findall(r"lib\.(weft_\w+)", code))
        not_needed = {"weft_context_create", "weft_type_size", "weft_matrix_type",
                      "weft_sparse_type", "weft_sparse_grid", "weft_file_check_name",
                      "weft_matrix_global_row", "weft_matrix_global_column",
                      "weft_matrix_set_identity", "weft_sparse_set_entries",
                      "weft_sparse_create_like"}
        self.assertEqual({name for name in FUNCTIONS if not called & {name, name + "_as"}},
                         not_needed)

    def test_python_constants_and_structures(self):
        found = []
        for name, value in vars(constants).items():
            if isinstance(value, EnumMeta):
                found += value.__members__.items()
            elif name.isupper() and isinstance(value, int):
                found.append((name, value))
        self.assertEqual(len(found), len(CONSTANTS))
        in_c = dict(zip(CONSTANTS, values_in_c(CONSTANTS)))
        for name, value in found:
            self.assertIn(value, [in_c[key] for key in in_c if key.endswith("_" + name)], name)
        self.assertEqual([ctypes.sizeof(getattr(signatures, name[5:].title().replace("_", "")))
                          for name in STRUCTS], values_in_c(f"sizeof({name})" for name in STRUCTS))

    @unittest.skipUnless(os.environ["FORTRAN"], "needs the Fortran module")
    def test_fortran_has_every_name_and_value(self):
        """A function that is missing needs a wrapper in src/fortran."""
        lines = [*(f"use weft, only: {name}" for name in (*FUNCTIONS, *CONSTANTS)
                   if name != "weft_csr_free"),  # its rows are allocatable arrays
                 *(f"print *, {name}" for name in CONSTANTS), "end"]
        words = output_of(os.environ["FORTRAN"], "names.f90", lines, "-I" + os.environ["MODULES"])
        self.assertEqual([ord(word) if word.isalpha() else int(word) for word in words],
                         values_in_c(CONSTANTS))


if __name__ == "__main__":
    unittest.main(verbosity=2)
