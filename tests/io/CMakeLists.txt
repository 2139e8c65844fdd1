if(ScaLAPACK_LIBRARY)
  test_program(lawrite weft ${ScaLAPACK_LIBRARY})
  weft_test(lawrite QUICK RANKS 2 COMMAND test_lawrite)
else()
  weft_test(lawrite COMMAND sh -c "exit 77")
endif()

add_library(nfs_stand_in MODULE nfs_stand_in.c)
python_test(sharing ENVIRONMENT NFS_STAND_IN=$<TARGET_FILE:nfs_stand_in>)

foreach(ranks 1 3)
  weft_test(text_${ranks} RANKS ${ranks} ENVIRONMENT OMP_NUM_THREADS=1
            PYTHONPATH=${PROJECT_BINARY_DIR}/python
            COMMAND ${WEFT_PYTHON} -B -m mpi4py ${CMAKE_CURRENT_SOURCE_DIR}/test_text.py)
endforeach()

if(weft_has_hdf5)
  weft_test(hdf5 RANKS 3 ENVIRONMENT OMP_NUM_THREADS=1
            PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/bindings
            COMMAND ${WEFT_PYTHON} -B -m mpi4py ${CMAKE_CURRENT_SOURCE_DIR}/test_hdf5.py)
else()
  weft_test(hdf5 COMMAND sh -c "exit 77")
endif()
