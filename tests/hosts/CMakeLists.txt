# `hone tune` on several hosts, which are processes with cache folders of their own and one Redis server.
if(NOT HONE_PYTHON OR NOT HONE_HAS_CPU OR HONE_SANITIZE)
  return()
endif()
add_test(NAME hosts COMMAND ${HONE_PYTHON_PROGRAM} -B -m pytest -q tests/hosts WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(hosts PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
