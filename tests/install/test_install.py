"""Builds Weft from its source archive, installs it, and uses it as the manual says.

Everything happens outside the checkout, and the programs are the manual's own examples."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from command import ROOT

CMAKE = os.environ["CMAKE"]
CPACK = str(Path(CMAKE).with_name("cpack"))
SCALAPACK = os.environ["SCALAPACK"]
VERSION = os.environ["VERSION"]
HAS_FORTRAN = os.environ["HAS_FORTRAN"] == "TRUE"
LU = ROOT / "tests/scalapack/lu_program.c"
JOBS = str(os.cpu_count())
# Weft is built three times here, and the optimiser would take most of the time.
UNOPTIMISED = "-DCMAKE_BUILD_TYPE=None"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

FAMILIES = {"sdcz": "gemm geadd gemr2d symm syrk syr2k trmm trsm tradd trmr2d "
                    "potrf potrs potri trtri lauum",
            "sd": "tran sygst syngst", "cz": "tranu tranc hemm herk her2k hegst hengst"}
ROUTINES = {f"p{letter}{name}" for letters, names in FAMILIES.items() for letter in letters
            for name in names.split()}
C_ROUTINES = {f"Cp{letter}{name}" for letter in "sdcz" for name in ("gemr2d", "trmr2d")}


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {missing}")


needs_scalapack = unittest.skipUnless(Path(SCALAPACK).exists(), "needs ScaLAPACK")
needs_fortran = unittest.skipUnless(HAS_FORTRAN, "needs mpi_f08 and its compiler")


def run(*command, **variables):
    environment = {**os.environ, **variables}
    environment.pop("LD_LIBRARY_PATH", None)
    result = subprocess.run([str(part) for part in command], env=environment, text=True,
                            stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def launch(program, *arguments, **variables):
    return run(ROOT / "scripts/launch", 2, program, *arguments, **variables).strip()


def code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def lu_targets(*libraries):
    return "".join(f"add_executable(lu_{library} {LU})\n"
                   f"target_link_libraries(lu_{library} -Wl,--as-needed weft::{library} "
                   f"{SCALAPACK} m)\n" for library in libraries)


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.addClassCleanup(os.chdir, os.getcwd())
        cls.folder = Path(folder.name).resolve()
        os.chdir(cls.folder)
        for page in "library.md", "scalapack.md", "fortran.md", "python.md":
            for code in code_blocks(page, "(?:c|fortran|python)"):
                Path(re.search(r"\w+\.\w+", code)[0]).write_text(code)

        run(CPACK, "--config", os.environ["CPACK_SOURCE"], "-B", cls.folder)
        run("tar", "xf", f"weft-{VERSION}.tar.gz")
        cls.source = cls.folder / f"weft-{VERSION}"
        run(CMAKE, "-S", cls.source, "-B", "tree", UNOPTIMISED)
        run(CMAKE, "--build", "tree", "--parallel", JOBS)
        run(CMAKE, "--install", "tree", "--prefix", cls.folder / "first")
        if shutil.which("dpkg-shlibdeps"):
            run(CPACK, "--config", "tree/CPackConfig.cmake", "-B", cls.folder)
        shutil.rmtree("tree")
        cls.prefix = Path("first").rename(cls.folder / "prefix")
        cls.lib = cls.prefix / "lib"

    def flags(self, *arguments):
        return run("pkg-config", "--cflags", "--libs", *arguments,
                   PKG_CONFIG_PATH=str(self.lib / "pkgconfig")).split()

    def compile(self, *command):
        run(*command, f"-Wl,-rpath,{self.lib}:{Path(SCALAPACK).resolve().parent}", "-o", "program")
        return "./program"

    def cmake_project(self, name, lines, *options, language="C", source="multiply.c"):
        Path(name).mkdir()
        Path(name, "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.18)\nproject({name} {language})\n"
            f"add_executable(program ../{source})\n{lines}")
        run(CMAKE, "-S", name, "-B", f"{name}/build", *options)
        run(CMAKE, "--build", f"{name}/build", "--parallel", JOBS)
        return self.folder / name / "build"

    def test_source_archive_is_only_source(self):
        self.assertEqual([path for path in self.source.iterdir()
                          if path.name == ".git" or path.name.startswith("build")], [])

    def test_command_runs_a_job(self):
        launch(self.prefix / "bin/weft", "--set", "size=200", "--report", "report.jsonl")
        self.assertEqual(json.loads(Path("report.jsonl").read_text())["status"], "ok")

    def test_libraries_export_only_public_names(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/*.h"))
        plain = ({f"{name}_" for name in ROUTINES} | C_ROUTINES | {"weft_scalapack_reporter"}
                 | {f"cosma_p{letter}gemm{end}" for letter in "sdcz" for end in ("", "_")})
        expected = {
            "weft": set(re.findall(r"^WEFT_API [^;(]*?(\w+)\(", headers, re.M)),
            "weft_pblas": {f"weft_{name}{end}" for name in ROUTINES for end in ("", "_")}
            | {f"weft_{name}" for name in C_ROUTINES}
            | {"weft_pblas_short_call", "weft_pblas_suits_host"},
            "weft_scalapack": plain, "weft_scalapack64": plain,
            "weft_dbcsr": {f"{wrap}__dbcsr_api_MOD_dbcsr_multiply_d" for wrap in ("", "__wrap_")},
            "weft_dbm": {"dbm_multiply", "dbm_distribution_new"}}
        for library, names in expected.items():
            for option, ending in ("--dynamic", f"so.{VERSION}"), ("--extern-only", "a"):
                listing = run("nm", option, "--defined-only", self.lib / f"lib{library}.{ending}")
                self.assertEqual(set(re.findall(r"^\w+ \w (\S+)$", listing, re.M)), names)
            dynamic = run("readelf", "--dynamic", self.lib / f"lib{library}.so")
            self.assertIn(f"soname: [lib{library}.so.{VERSION.split('.')[0]}]", dynamic)
            self.assertNotIn("[libscalapack", dynamic)
            self.assertNotIn("cjson", dynamic)

    def test_pkg_config(self):
        for source, output in ("multiply.c", "C[3][0] = 1500"), ("corner.c", "87 88 89 97"):
            program = self.compile("cc", "-std=c11", *STRICT, source, *self.flags("weft"))
            self.assertEqual(launch(program), output)

    def test_pkg_config_static(self):
        program = self.compile("cc", "multiply.c", self.lib / "libweft.a", "-Wl,--as-needed",
                               *self.flags("--static", "weft"))
        self.assertNotIn("libweft", run("readelf", "--dynamic", program))
        self.assertEqual(launch(program), "C[3][0] = 1500")

    @needs("c++")
    def test_headers_are_cpp(self):
        program = self.compile("c++", "-std=c++11", *STRICT, "-include", "weft_pblas.h", "-x",
                               "c++", "multiply.c", "-x", "none", *self.flags("weft"))
        self.assertEqual(launch(program), "C[3][0] = 1500")

    def test_find_package(self):
        lines = code_blocks("install.md", "cmake")[0] + (
            "add_executable(static ../multiply.c)\n"
            "target_link_libraries(static PRIVATE weft::weft_static)\n")
        build = self.cmake_project("found", lines, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        for program in "program", "static":
            self.assertEqual(launch(build / program), "C[3][0] = 1500")

    def repository(self):
        if not Path("repository").exists():
            shutil.copytree(self.source, "repository")
            git = ["git", "-C", "repository", "-c", "user.name=Test", "-c", "user.email=t@invalid"]
            run(*git, "init", "--initial-branch=main")
            run(*git, "add", ".")
            run(*git, "commit", "--no-verify", "--message=Import")
        return f"file://{self.folder}/repository"

    @needs("git")
    def test_fetch_content(self):
        has_scalapack = Path(SCALAPACK).exists()
        lines = code_blocks("install.md", "cmake")[1] + lu_targets("scalapack") * has_scalapack
        build = self.cmake_project("fetched", lines, f"-DWEFT_URL={self.repository()}",
                                   UNOPTIMISED)
        self.assertEqual(launch(build / "program"), "C[3][0] = 1500")
        if has_scalapack:
            self.assert_lu_reaches_weft(build / "lu_scalapack")

    def assert_reaches_weft(self, program, output):
        Path("calls.json").unlink(missing_ok=True)
        self.assertEqual(launch(program, WEFT_RECORD="calls.json"), output)
        self.assertEqual([(job["name"], job["notes"]["calls"])
                          for job in json.loads(Path("calls.json").read_text())], [("PDGEMM", 1)])

    @needs("mpifort", "gfortran")
    @needs_scalapack
    def test_fortran_links_the_drop_in(self):
        archives = [self.lib / f"lib{name}.a" for name in ("weft_scalapack", "weft_pblas", "weft")]
        for libraries in (
                [f"-L{self.lib}", "-Wl,--push-state,--no-as-needed", "-lweft_scalapack",
                 "-Wl,--pop-state"],
                self.flags("weft_scalapack"),
                [*archives, "-Wl,--as-needed", *self.flags("--static", "weft")]):
            self.assert_reaches_weft(self.compile("mpifort", "ones.f90", *libraries, SCALAPACK),
                                     "100.0")

    def assert_lu_reaches_weft(self, program):
        Path("calls.json").unlink(missing_ok=True)
        launch(program, WEFT_RECORD="calls.json")
        self.assertEqual({job["name"] for job in json.loads(Path("calls.json").read_text())},
                         {"PDGEMM", "PDTRSM"})

    @needs_scalapack
    def test_linker_keeps_a_drop_in_that_the_program_does_not_name(self):
        archives = [self.lib / f"lib{name}.a" for name in ("weft_scalapack", "weft_pblas", "weft")]
        by_hand = [f"-L{self.lib}", "-Wl,--push-state,--no-as-needed", "-lweft_scalapack",
                   "-Wl,--pop-state"]
        for libraries, is_shared in [
                (by_hand, True), (self.flags("weft_scalapack"), True),
                ([*archives, *self.flags("--static", "weft_scalapack")], False)]:
            program = self.compile("cc", LU, "-Wl,--as-needed,--gc-sections", *libraries, SCALAPACK,
                                   "-lm")
            self.assertEqual("libweft" in run("readelf", "--dynamic", program), is_shared)
            self.assert_lu_reaches_weft(program)
        lines = code_blocks("install.md", "cmake")[0] + lu_targets("scalapack", "scalapack_static")
        build = self.cmake_project("kept", lines, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        for program in "scalapack", "scalapack_static":
            self.assert_lu_reaches_weft(build / f"lu_{program}")

    @needs_scalapack
    def test_prefixed_names_beside_scalapack(self):
        program = self.compile("cc", *STRICT, "both.c", *self.flags("weft_pblas"), SCALAPACK)
        self.assert_reaches_weft(program, "400 400")

    def assert_prints_what_it_says(self, source, *command, **variables):
        self.assertEqual(launch(*command, **variables),
                         re.search("[#!] prints (.*)", Path(source).read_text())[1])

    @needs_fortran
    @needs_scalapack
    def test_fortran_module(self):
        for source in "gram.f90", "described.f90", "blocks.f90":
            self.assert_prints_what_it_says(source, self.compile(
                "mpifort", *STRICT, "-std=f2008", source, *self.flags("weft_fortran"), SCALAPACK))
        lines = code_blocks("fortran.md", "cmake")[0] + (
            "add_executable(static ../gram.f90)\n"
            "target_link_libraries(static PRIVATE weft::fortran_static)\n")
        build = self.cmake_project("fortran", lines, f"-DCMAKE_PREFIX_PATH={self.prefix}",
                                   language="Fortran", source="gram.f90")
        for program in "program", "static":
            self.assert_prints_what_it_says("gram.f90", build / program)

    def test_python_package(self):
        [package] = self.prefix.glob("lib/python3*/site-packages/weft")
        for source in "gram.py", "solve.py", "purify.py":
            self.assert_prints_what_it_says(source, sys.executable, "-m", "mpi4py", source,
                                            PYTHONPATH=str(package.parent))

    @needs("git")
    def test_pip(self):
        run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
        run("venv/bin/pip", "install", "--no-index", "git+" + self.repository(),
            CMAKE_ARGS=f"{UNOPTIMISED} -DWEFT_CUDA=OFF")
        self.assert_prints_what_it_says("gram.py", "venv/bin/python", "gram.py")

    def test_getting_started(self):
        exec(code_blocks("start.md", "python")[0])
        for name, job in zip(("product.json", "sweep.json"), code_blocks("start.md", "json")):
            Path(name).write_text(job)
        script = "".join(code_blocks("start.md", "sh"))
        text = run("sh", "-ec", script.replace("mpirun -np", str(ROOT / "scripts/launch")),
                   PATH=f"{self.prefix}/bin:{os.environ['PATH']}")
        for words in "A from a.npy; B from b.csv", "passed by probe", "block=", "are planned":
            self.assertIn(words, text)

    def test_help_names_the_manual_whose_links_hold(self):
        manual = self.prefix / "share/doc/weft"
        self.assertIn(f" {manual}.", run(self.prefix / "bin/weft", "--help"))
        for page in manual.glob("*.md"):
            for name in re.findall(r"\]\(([^#):]+)[#)]", page.read_text()):
                self.assertTrue((manual / name).exists(), f"{page.name} links to {name}")

    @needs("groff")
    def test_man_page_has_every_option(self):
        page = run("sh", "-c", 'groff -man -Tascii -P-cbou -ww "$0" 2>&1',
                   self.prefix / "share/man/man1/weft.1")
        self.assertNotIn("warning:", page)
        for option in re.findall(r"^ +(--[a-z-]+)", run(self.prefix / "bin/weft", "--help"), re.M):
            self.assertIn(option, page)

    @needs("dpkg-shlibdeps")
    def test_debian_package(self):
        [package] = self.folder.glob(f"weft_{VERSION}_*.deb")
        self.assertIn("libhwloc", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, "unpacked")
        self.assertIn(VERSION, run("unpacked/usr/bin/weft", "--version"))
        self.assertTrue(Path("unpacked/usr/share/doc/weft/jobs.md").exists())
        self.assertEqual(Path("unpacked/usr/include/weft/weft.mod").exists(), HAS_FORTRAN)
        self.assert_prints_what_it_says("gram.py", sys.executable, "gram.py",
                                        PYTHONPATH="unpacked/usr/lib/python3/dist-packages")


if __name__ == "__main__":
    unittest.main(verbosity=2)
