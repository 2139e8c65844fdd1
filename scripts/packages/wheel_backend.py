"""The hooks through which pip builds Weft.

Any other backend would have to be downloaded first, and clusters' nodes often have no network.
CMAKE_ARGS holds further options for CMake."""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = ".".join(re.findall(r"^#define WEFT_VERSION_\w+ (\d+)",
                              (ROOT / "src/include/weft.h").read_text("utf-8"), re.M))
NAME = f"weft-{VERSION}"
TAG = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
METADATA = f"""Metadata-Version: 2.1
Name: weft
Version: {VERSION}
Summary: Distributed matrix multiply, transpose and redistribution
Requires-Python: >=3.9
Requires-Dist: numpy>=1.21
Requires-Dist: mpi4py>=3.1
Provides-Extra: sparse
Requires-Dist: scipy>=1.8; extra == "sparse"
""".encode()
WHEEL = f"Wheel-Version: 1.0\nGenerator: weft\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
# Where pip puts CUDA's libraries, seen from this package.
NVIDIA_FOLDERS = [f"$ORIGIN/../nvidia/{name}/lib"
                  for name in ("cu13", "cublas", "cuda_nvrtc", "nccl")]
ONLY_THE_LIBRARY = ["-DWEFT_COMMAND=OFF", "-DWEFT_STATIC=OFF", "-DWEFT_FORTRAN=OFF",
                    "-DCMAKE_INSTALL_LIBDIR=lib", "-DWEFT_PYTHON_DIR=python",
                    f"-DCMAKE_INSTALL_RPATH={';'.join(NVIDIA_FOLDERS)}",
                    f"-DPython3_EXECUTABLE={sys.executable}"]


def build_package(folder: Path) -> dict[str, bytes]:
    tree, prefix = folder / "build", folder / "prefix"
    options = [*shlex.split(os.environ.get("CMAKE_ARGS", "")), *ONLY_THE_LIBRARY]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", min(8, len(os.sched_getaffinity(0))))
    for arguments in (["-S", ROOT, "-B", tree, *options], ["--build", tree, "--parallel", jobs],
                      ["--install", tree, "--prefix", prefix]):
        subprocess.run(["cmake", *map(str, arguments)], check=True)
    # Reading follows the package's link to the library, which a wheel could not hold.
    files = [*(prefix / "python/weft").iterdir(), *(prefix / "lib").glob("libweft_blas.so.*")]
    return {f"weft/{file.name}": file.read_bytes() for file in sorted(files)}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: str | None = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        files = build_package(Path(folder))
    files.update({f"{NAME}.dist-info/METADATA": METADATA, f"{NAME}.dist-info/WHEEL": WHEEL})
    record, name = f"{NAME}.dist-info/RECORD", f"{NAME}-{TAG}.whl"
    files[record] = ("".join(map(record_line, files, files.values())) + f"{record},,\n").encode()
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{NAME}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for part in "CMakeLists.txt", "README.md", "pyproject.toml", "src", "scripts", "docs":
            archive.add(ROOT / part, f"{NAME}/{part}")
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(METADATA)
        archive.addfile(entry, io.BytesIO(METADATA))
    return name
