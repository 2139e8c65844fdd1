# Each combination is built. Add the choices in the comments, or pass --variant mpi=mpich.
mpi: [openmpi]   # mpich
blas: [openblas] # blis, mkl
fortran: ["on"]  # "off"
command: ["off"] # "on" needs a channel with cjson
device: [cpu]    # opencl, cuda
python: ["3.12"]
c_compiler: [gcc]
fortran_compiler: [gfortran]
