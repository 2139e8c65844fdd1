"""The peers, installed from conda-forge with one MPI and one BLAS, which Weft then uses too.

As a program, this installs them and prints the words that start one."""

import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PACKAGES = ("cp2k=2026.2=*openmpi*", "dbcsr=*=*openmpi*", "elpa=*=*openmpi*",
            "cosma-scalapack=*=*openmpi*", "costa-scalapack=*=*openmpi*")
GLIBC_FOR_DBM = (2, 38)


@dataclass
class Peers:
    libraries: Path
    mkl: Path  # apart, or it would become the BLAS of all
    mpirun: str
    loader: list[str]  # starts a program with those libraries in place of the system's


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


def install_peers(folder: Path) -> Peers:
    prefix = folder / "packages"
    install(prefix, *PACKAGES)
    install(folder / "mkl", "mkl")
    loader = ["env", f"LD_LIBRARY_PATH={prefix}/lib"]
    if tuple(map(int, platform.libc_ver()[1].split("."))) < GLIBC_FOR_DBM:
        install(folder / "glibc", "sysroot_linux-64>=2.39")
        glibc = folder / "glibc/x86_64-conda-linux-gnu/sysroot/lib64"
        loader = [f"{glibc}/ld-linux-x86-64.so.2", "--library-path", f"{glibc}:{prefix}/lib"]
    return Peers(prefix / "lib", folder / "mkl/lib", f"{prefix}/bin/mpirun", loader)


if __name__ == "__main__":
    print(*install_peers(Path(__file__).resolve().parents[2] / "build-race").loader, sep="\n")
