if(HONE_PYTHON)
  add_test(NAME lint COMMAND ${HONE_PYTHON_PROGRAM} -B ${CMAKE_CURRENT_SOURCE_DIR}/planted_faults.py)
  set_tests_properties(lint PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
