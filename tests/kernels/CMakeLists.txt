hone_test_program(kernels hone::hone)

# suite.h says what each HONE_TEST_DEVICE does.
function(kernels_run name)
  add_test(NAME kernels-${name} COMMAND test-kernels)
  set_tests_properties(kernels-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${ARGN}")
endfunction()

if(HONE_HAS_CPU)
  kernels_run(cpu HONE_TEST_DEVICE=cpu)
endif()
if(HONE_HAS_CUDA)
  kernels_run(gpu HONE_TEST_DEVICE=$<IF:$<BOOL:${HONE_HAS_CPU}>,both,cuda>)
  add_dependencies(test-kernels hone_driver_stand_in)
  foreach(cc 80 90)
    kernels_run(sm${cc} HONE_TEST_DEVICE=stand-in HONE_STAND_IN_CC=${cc}
                LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver)
  endforeach()
endif()
