foreach(name race search two_hosts peers)
  python_test(${name} ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} SCALAPACK=${ScaLAPACK_LIBRARY})
endforeach()
