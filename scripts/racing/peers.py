"""The peers, installed from conda-forge with one MPI and one BLAS, which Weft then uses too.

As a program, this installs them and prints the words that start one."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

from racing.cases import ROOT

FOLDER = ROOT / "build-race"
PACKAGES = ("cp2k=2026.2=*openmpi*", "dbcsr=*=*openmpi*", "elpa=*=*openmpi*",
            "cosma-scalapack=*=*openmpi*", "costa-scalapack=*=*openmpi*")
GLIBC_FOR_DBM = (2, 38)


def install(prefix: Path, *packages: str) -> None:
    marker = prefix / "installed"
    if marker.exists():
        return
    if not shutil.which("micromamba"):
        sys.exit("race: the peers come from conda-forge, so micromamba must be on the PATH")
    print(f"Installing {' '.join(packages)} in {prefix}", file=sys.stderr)
    if subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                       "--override-channels", "--channel", "conda-forge", *packages],
                      stdout=sys.stderr).returncode:
        sys.exit("race: the peers could not be installed")
    marker.touch()


def install_peers(folder: Path) -> list[str]:
    """Gives the words that start a program on their libraries in place of the system's."""
    prefix = folder / "packages"
    install(prefix, *PACKAGES)
    install(folder / "mkl", "mkl")  # apart, or it would become the BLAS of all
    if tuple(map(int, platform.libc_ver()[1].split("."))) >= GLIBC_FOR_DBM:
        return ["env", f"LD_LIBRARY_PATH={prefix}/lib"]
    install(folder / "glibc", "sysroot_linux-64>=2.39")
    glibc = folder / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
    return [f"{glibc}/ld-linux-x86-64.so.2", "--library-path", f"{glibc}:{prefix}/lib"]


if __name__ == "__main__":
    print(*install_peers(FOLDER), sep="\n")
