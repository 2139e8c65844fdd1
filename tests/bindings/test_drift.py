"""Both bindings have every function, constant and structure of the headers, with the same types."""

import ctypes
import os
import re
import subprocess
import unittest
from pathlib import Path

from header import CONSTANTS, ENUMERATIONS, FUNCTIONS, MACROS, ROOT, STRUCTURES
from weft import constants, signatures

# MPI_Comm exists only in C.
BOUND = {name: types for name, types in FUNCTIONS.items() if name != "weft_context_create"}
FORTRAN = os.environ["FORTRAN"]


def ctypes_type(kind):
    if kind in STRUCTURES:
        return getattr(signatures, kind[5:].title())
    plain = {"void": None, "int64_t": ctypes.c_int64, "double": ctypes.c_double,
             "char*": ctypes.c_char_p}
    return plain.get(kind, ctypes.c_void_p if kind.endswith("*") else ctypes.c_int)


def passed_as(declaration):
    """What matters to a call in gfortran's C prototype of a parameter or a result."""
    words = declaration.replace("const ", "").split()
    return "*" if "*" in declaration else {"long": "int64_t"}.get(words[0], words[0])


def expected_as(kind):
    if kind in STRUCTURES:
        return kind if kind in ("weft_layout", "weft_event") else "c_" + kind[5:]
    return "*" if "*" in kind else kind if kind in ("void", "int64_t", "double") else "int"


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Python(unittest.TestCase):
    def test_the_headers_were_understood(self):
        text = "".join(path.read_text() for path in (ROOT / "src/include").iterdir())
        self.assertEqual(len(FUNCTIONS), len(re.findall(r"^WEFT_API", text, re.M)))
        self.assertEqual(len(ENUMERATIONS), text.count("typedef enum"))
        self.assertEqual(len(CONSTANTS) - len(MACROS),
                         len(re.findall(r"(?:^ +|[{,] )WEFT_\w+ = ", text, re.M)))

    def test_functions(self):
        self.assertEqual(signatures.SIGNATURES,
                         {name: tuple(map(ctypes_type, (result, *(kind for kind, _ in parameters))))
                          for name, (result, parameters) in BOUND.items()})

    def test_each_function_is_behind_a_method(self):
        code = "".join(path.read_text() for path in (ROOT / "src/python/weft").glob("*.py"))
        known_without_asking = {"weft_type_size", "weft_matrix_type", "weft_sparse_type",
                                "weft_sparse_grid", "weft_file_check_name",
                                "weft_matrix_global_row", "weft_matrix_global_column"}
        called = set(re.findall(r"lib\.(weft_\w+)", code))
        self.assertEqual({name for name in BOUND if not called & {name, name + "_as"}},
                         known_without_asking)

    def test_constants(self):
        self.assertEqual({name: getattr(constants, name[5:]) for name in MACROS}, MACROS)
        for name, members in ENUMERATIONS.items():
            prefix = os.path.commonprefix(list(members)).rpartition("_")[0]
            ours = getattr(constants, name[5:].title().replace("_", ""))
            self.assertEqual({f"{prefix}_{each.name}": each.value for each in ours}, members)

    def test_structures(self):
        for name, fields in STRUCTURES.items():
            self.assertEqual([(field, kind._type_ if issubclass(kind, ctypes.Array) else kind)
                              for field, kind in ctypes_type(name)._fields_],
                             [(field, ctypes_type(kind)) for kind, field in fields])


@unittest.skipUnless(FORTRAN and "GNU" in run(FORTRAN, "--version"), "needs gfortran")
class Fortran(unittest.TestCase):
    def test_the_module_has_every_name_and_value(self):
        letters = {name for kind in ("op", "side", "triangle")
                   for name in ENUMERATIONS["weft_" + kind]}
        Path("names.f90").write_text("\n".join([
            *(f"use weft, only: {name}" for name in (*FUNCTIONS, *CONSTANTS)),
            *(f"print *, {f'iachar({name})' if name in letters else name}" for name in CONSTANTS),
            "end"]))
        run(FORTRAN, "-I" + os.environ["MODULES"], "names.f90", "-o", "names")
        self.assertEqual(dict(zip(CONSTANTS, map(int, run("./names").split()))), CONSTANTS)

    def test_interfaces_and_structures(self):
        text = run(FORTRAN, "-fc-prototypes", "-fsyntax-only", ROOT / "src/fortran/c_interface.f90")
        text = re.sub(r"\w+ \(\*(\w+)\)\(\)", r"void *\1", text)
        found = {name: [passed_as(part) for part in (result, *parameters.split(",")) if part]
                 for result, name, parameters in re.findall(r"^(.*?)(weft_\w+) \((.*)\);", text,
                                                            re.M)}
        self.assertEqual(found,
                         {name: [expected_as(result), *(expected_as(kind) for kind, _ in rest)]
                          for name, (result, rest) in BOUND.items()})
        for name, fields in STRUCTURES.items():
            body = re.search(rf"struct {expected_as(name)} \{{(.*?);\s*\}}", text, re.S)[1]
            self.assertEqual([(passed_as(line), re.search(r"(\w+)(\[2\])?$", line)[1])
                              for line in body.split(";")],
                             [(expected_as(kind), field) for kind, field in fields])


if __name__ == "__main__":
    unittest.main(verbosity=2)
