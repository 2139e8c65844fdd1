# shellcheck shell=bash
# Shared by the scripts: installing what is missing, and building. Messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034 # the scripts that source this use it
build_packages=(gcc libc6-dev make cmake pkg-config openmpi-bin libopenmpi-dev libopenblas-dev
    libhwloc-dev libcjson-dev libscalapack-openmpi-dev zlib1g-dev ocl-icd-opencl-dev libclblast-dev
    libhdf5-dev)

# Installs those of the named Debian packages that are missing. Elsewhere CMake says what it lacks.
install_packages() {
    command -v dpkg-query >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    # A list that fails to update does not matter if the install works.
    quietly "${as_root[@]}" apt-get update || true
    if ! quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"; then
        echo "Could not install them. Without root, build with CMake: see docs/install.md." >&2
        return 1
    fi
}

# Runs a command, and shows its output only if it fails. It gets no input, which may be a job.
quietly() {
    local output
    if ! output=$("$@" </dev/null 2>&1); then
        echo "$output" >&2
        return 1
    fi
}

# usage: build FOLDER [CMAKE OPTIONS]
build() {
    local folder=$root/$1
    shift
    if [[ ! -e $folder/bin/weft ]]; then
        echo "Building in $folder" >&2
    fi
    if [[ ! -e $folder/bin/weft ]] || (($# > 0)); then
        quietly cmake -S "$root" -B "$folder" "$@"
    fi
    quietly cmake --build "$folder" --parallel "$(nproc)"
}

# usage: use_conda_mpi PREFIX PACKAGES
# Installs conda-forge's packages, unless that is done, and makes later builds use them.
use_conda_mpi() {
    if [[ ! -e $1/bin/mpicc ]]; then
        echo "Installing $2 in $1" >&2
        quietly micromamba create --yes --prefix "$1" --override-channels --channel conda-forge \
            "${@:2}"
    fi
    # In the environment, since the test of installing makes builds of its own. The compiler
    # wrappers would otherwise call conda's compilers.
    export PATH=$1/bin:$PATH CMAKE_PREFIX_PATH=$1
    export MPICH_CC=cc MPICH_CXX=c++ MPICH_FC=gfortran OMPI_CC=cc OMPI_CXX=c++ OMPI_FC=gfortran
}
