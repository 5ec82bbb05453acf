hone_test_program(kernels hone::hone)

# suite.h says what each HONE_TEST_DEVICE does.
if(HONE_HAS_CPU)
  hone_test_run(kernels cpu HONE_TEST_DEVICE=cpu)
endif()
if(HONE_HAS_CUDA)
  hone_test_run(kernels gpu HONE_TEST_DEVICE=$<IF:$<BOOL:${HONE_HAS_CPU}>,both,cuda>)
  add_dependencies(test-kernels hone_driver_stand_in)
  foreach(cc 80 90)
    hone_test_run(kernels sm${cc} HONE_TEST_DEVICE=stand-in HONE_STAND_IN_CC=${cc}
                  LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver)
  endforeach()
endif()
