hone_test_program(integration hone::hone ${CMAKE_DL_LIBS})
# It replaces operator new and pthread_mutex_lock, to count their calls.
set_target_properties(test-integration PROPERTIES ENABLE_EXPORTS ON)

function(integration_run name)
  add_test(NAME integration-${name} COMMAND test-integration)
  set_tests_properties(integration-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${ARGN}")
endfunction()

if(HONE_HAS_CPU)
  integration_run(cpu HONE_TEST_DEVICE=cpu)
endif()
if(HONE_HAS_CUDA)
  integration_run(gpu HONE_TEST_DEVICE=cuda)
  add_dependencies(test-integration hone_driver_stand_in)
  foreach(cc 80 90)
    integration_run(sm${cc} HONE_TEST_DEVICE=stand-in HONE_STAND_IN_CC=${cc} LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver)
  endforeach()
endif()
