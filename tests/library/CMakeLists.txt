# The same tests on each back end. Without a GPU, those that only compile still run.
hone_test_program(library hone_compilers)
foreach(device cpu cuda)
  add_test(NAME library-${device} COMMAND test-library)
  set_tests_properties(library-${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                                    ENVIRONMENT HONE_TEST_DEVICE=${device})
endforeach()
