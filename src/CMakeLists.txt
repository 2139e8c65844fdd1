add_library(weft_settings INTERFACE)
target_include_directories(weft_settings INTERFACE . include)
target_link_libraries(weft_settings INTERFACE
  MPI::MPI_C OpenMP::OpenMP_C Threads::Threads weft_dependency::hwloc ZLIB::ZLIB
  ${CMAKE_DL_LIBS} m)

file(GLOB sources CONFIGURE_DEPENDS
  base/*.c layout/*.c comm/*.c backend/*.c backend/blas/*.c backend/cpu/*.c context/*.c dense/*.c
  dense/*/*.c forecast/*.c sparse/*.c sparse/*/*.c rows/*.c io/*.c)
list(FILTER sources EXCLUDE REGEX "/(operations|kernels|blas/linked|blas/module)\\.c$")
add_library(weft_objects OBJECT ${sources})
target_link_libraries(weft_objects PRIVATE weft_settings)
set(objects $<TARGET_OBJECTS:weft_objects>)

include(${PROJECT_SOURCE_DIR}/scripts/cmake/Devices.cmake)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/Hdf5.cmake)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/Kernels.cmake)
include(${PROJECT_SOURCE_DIR}/scripts/cmake/Libraries.cmake)

# The static library links BLAS. The shared one leaves that to a module; blas/module.c says why.
foreach(way linked module)
  add_library(weft_blas_${way} OBJECT backend/blas/${way}.c)
  target_link_libraries(weft_blas_${way} PRIVATE weft_settings)
endforeach()
add_library(weft_blas MODULE $<TARGET_OBJECTS:weft_blas_linked>)
target_link_libraries(weft_blas PRIVATE weft_dependency::BLAS)
# Of an OpenBLAS that is an archive, the linker would leave out what is looked up at run time.
foreach(name get_config get_corename get_parallel get_num_threads set_num_threads)
  target_link_options(weft_blas PRIVATE LINKER:--undefined=openblas_${name})
endforeach()
set_target_properties(weft_blas PROPERTIES SUFFIX .so.${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(target weft_objects weft_blas_module)
  target_compile_definitions(${target} PRIVATE BLAS_MODULE="$<TARGET_FILE_NAME:weft_blas>")
endforeach()

weft_add_library(weft ${objects}
  SHARED $<TARGET_OBJECTS:weft_blas_module> STATIC $<TARGET_OBJECTS:weft_blas_linked>)
add_dependencies(weft weft_blas)
target_link_libraries(weft PUBLIC MPI::MPI_C PRIVATE $<BUILD_INTERFACE:weft_settings>)
target_compile_definitions(weft INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# The drop-ins call the library only through weft.h. Each has its own copy of the code in dropin/.
add_library(weft_dropin_objects OBJECT base/launch.c base/loaded.c dropin/launcher.c
  dropin/loader.c)
add_library(weft_routine_table_objects OBJECT dropin/routine_table.c)
add_library(weft_session_objects OBJECT dropin/engine.c dropin/failure.c dropin/mpi_mismatch.c
  dropin/record.c dropin/record_files.c dropin/session.c dropin/tally.c)

# ScaLAPACK's leaves BLACS's symbols to the program. It compiles in the axis arithmetic, since it
# checks arguments before there is a grid to ask.
file(GLOB pblas_sources CONFIGURE_DEPENDS scalapack/*.c)
list(FILTER pblas_sources EXCLUDE REGEX "/plain_names\\.c$")
add_library(weft_pblas_objects OBJECT ${pblas_sources} base/operations.c layout/axis.c)
add_library(weft_scalapack_objects OBJECT scalapack/plain_names.c)
# The same for 64-bit integers is one library, which exports only ScaLAPACK's names.
add_library(weft_scalapack64_objects OBJECT ${pblas_sources} scalapack/plain_names.c
  base/operations.c layout/axis.c)
target_compile_definitions(weft_scalapack64_objects PRIVATE WEFT_INT=int64_t WEFT_PBLAS_API=)

add_library(weft_sparse_call_objects OBJECT dropin/sparse_call.c dropin/sparse_job.c)
foreach(name dbm dbcsr)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(weft_${name}_objects OBJECT ${sources})
endforeach()

foreach(name dropin routine_table session sparse_call pblas scalapack scalapack64 dbm dbcsr)
  target_include_directories(weft_${name}_objects PRIVATE . include)
  set(${name} $<TARGET_OBJECTS:weft_${name}_objects>)
endforeach()
weft_add_library(weft_pblas ${pblas} ${session} ${dropin})
weft_add_library(weft_scalapack ${scalapack} ${routine_table} ${dropin})
weft_add_library(weft_scalapack64 ${scalapack64} ${session} ${routine_table} ${dropin})
foreach(name dbm dbcsr)
  weft_add_library(weft_${name} ${${name}} ${sparse_call} ${session} ${routine_table} ${dropin})
  target_link_libraries(weft_${name}
    PUBLIC weft PRIVATE ${CMAKE_DL_LIBS} OpenMP::OpenMP_C Threads::Threads)
endforeach()
foreach(name session sparse_call pblas scalapack64 dbm dbcsr)
  target_link_libraries(weft_${name}_objects PRIVATE MPI::MPI_C)
endforeach()
foreach(name routine_table scalapack)
  target_compile_definitions(weft_${name}_objects PRIVATE WEFT_WITHOUT_MPI)
endforeach()
target_link_libraries(weft_sparse_call_objects PRIVATE OpenMP::OpenMP_C)
target_link_libraries(weft_dbm_objects PRIVATE OpenMP::OpenMP_C)
foreach(name pblas scalapack64)
  target_link_libraries(weft_${name} PUBLIC weft PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(weft_scalapack PUBLIC weft_pblas PRIVATE ${CMAKE_DL_LIBS})
# Preloaded, they also land in shells and launchers, which have no BLACS to bind to.
# They are never unloaded, since MPI keeps their callbacks.
foreach(name pblas scalapack64 dbm dbcsr)
  target_link_options(weft_${name} PRIVATE LINKER:-z,lazy,-z,nodelete)
endforeach()
# The deeper Weft's MPI lies among the dependencies, the surer that the program's own comes first.
target_link_options(weft_scalapack PRIVATE LINKER:--as-needed)
weft_keep_linked(weft_scalapack pdgemm_)
weft_keep_linked(weft_scalapack64 pdgemm_)
weft_keep_linked(weft_dbm dbm_multiply)
weft_keep_linked(weft_dbcsr __dbcsr_api_MOD_dbcsr_multiply_d)

if(WEFT_STATIC)
  target_link_libraries(weft_static INTERFACE MPI::MPI_C ${weft_private_libraries})
  target_compile_definitions(weft_static INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  foreach(name pblas scalapack64 dbm dbcsr)
    target_link_libraries(weft_${name}_static INTERFACE weft_static)
  endforeach()
  target_link_libraries(weft_scalapack_static INTERFACE weft_pblas_static)
endif()

# Unit tests reach the functions that the shared library hides through this.
add_library(weft_internals STATIC EXCLUDE_FROM_ALL ${objects} $<TARGET_OBJECTS:weft_blas_linked>)
target_link_libraries(weft_internals PUBLIC weft_settings weft_dependency::BLAS)
