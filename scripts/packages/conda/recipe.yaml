# For rattler-build, on conda-forge's packages. variants.yaml has the choices.
context:
  version: 0.3.0

package:
  name: weft
  version: ${{ version }}

source:
  path: ../../..

build:
  string: ${{ mpi }}_${{ blas }}_${{ device }}${{ "_fortran" if fortran == "on" else "" }}_h${{ hash }}
  script:
    - >-
      cmake -S . -B conda-build $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DWEFT_STATIC=OFF
      -DCMAKE_FIND_ROOT_PATH="$PREFIX;$CONDA_BUILD_SYSROOT" -DWEFT_PYTHON_DIR=$SP_DIR
      -DPython3_EXECUTABLE=$PYTHON
      -DBLA_VENDOR=${{ "OpenBLAS" if blas == "openblas" else "FLAME" if blas == "blis" else "Intel10_64lp_seq" }}
      -DWEFT_FORTRAN=${{ fortran }} -DWEFT_COMMAND=${{ command }}
      -DWEFT_CUDA=${{ device == "cuda" }} -DWEFT_OPENCL=${{ device == "opencl" }}
    - cmake --build conda-build --parallel $CPU_COUNT
    - cmake --install conda-build

requirements:
  build:
    - ${{ compiler("c") }}
    - if: fortran == "on"
      then: ${{ compiler("fortran") }}
    - cmake >=3.19
    - make
    - pkg-config
  host:
    - ${{ mpi }}
    - ${{ "mkl-devel" if blas == "mkl" else blas }}
    - libhwloc
    - zlib
    - hdf5
    - if: command == "on"
      then: cjson
    - python
    - if: device == "opencl"
      then: [clblast, opencl-headers]
    - if: device == "cuda"
      then: [cuda-nvcc, cuda-cudart-dev, cuda-nvrtc-dev, libcublas-dev]
  run:
    - ${{ mpi }}
    - ${{ "libopenblas" if blas == "openblas" else blas }}
    - python
    - numpy >=1.21
    - mpi4py >=3.1
    - if: device == "opencl"
      then: [clblast, ocl-icd]

tests:
  - script:
      - if: command == "on"
        then: weft --set size=200
      - python -c "import weft; a = weft.Context().scatter([[3]]); assert (a @ a).gather() == 9"
  - if: fortran == "on"
    then:
      package_contents:
        files: [include/weft/weft.mod, lib/libweft_fortran.so]

about:
  summary: Distributed matrix multiply, transpose and redistribution, dense and block-sparse
