if(ScaLAPACK_LIBRARY)
  test_program(lawrite weft ${ScaLAPACK_LIBRARY})
  weft_test(lawrite QUICK RANKS 2 COMMAND test_lawrite)
else()
  weft_test(lawrite COMMAND sh -c "exit 77")
endif()

add_library(nfs_stand_in MODULE nfs_stand_in.c)
python_test(sharing ENVIRONMENT NFS_STAND_IN=$<TARGET_FILE:nfs_stand_in>)
