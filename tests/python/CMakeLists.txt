# Python itself is not built for TSan.
if(NOT HONE_PYTHON OR NOT HONE_HAS_CPU OR HONE_SANITIZE STREQUAL "thread")
  return()
endif()
add_test(NAME python COMMAND ${HONE_PYTHON_PROGRAM} -B -m pytest -q WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES TIMEOUT 900 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(HONE_SANITIZE)
  # Python frees little at its end. The frameworks bring libraries that ASan cannot load.
  set_property(TEST python APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${HONE_ASAN_LIBRARY} LSAN_OPTIONS=detect_leaks=0
                                           "PYTEST_ADDOPTS=-k 'not triton' --ignore-glob '*/test_torch*' --ignore tests/python/test_jax.py --ignore tests/python/test_framework_examples.py")
endif()
