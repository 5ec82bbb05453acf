# The docs' commands, examples and links. A sanitized library is of no use to the program that the guide builds.
if(NOT HONE_PYTHON OR NOT HONE_HAS_CPU OR NOT HONE_HAS_CUDA OR HONE_SANITIZE)
  return()
endif()
add_test(NAME docs COMMAND ${HONE_PYTHON_PROGRAM} -B -m pytest -q tests/docs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# The search paths make this build look like an installation.
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python PKG_CONFIG_PATH=${PROJECT_BINARY_DIR}
                "CPATH=$<JOIN:$<TARGET_PROPERTY:hone::hone,INTERFACE_INCLUDE_DIRECTORIES>,:>"
                LIBRARY_PATH=$<TARGET_FILE_DIR:hone::hone>)
set(prefixes PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
             LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:hone::hone>)
set_tests_properties(docs PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}" ENVIRONMENT_MODIFICATION "${prefixes}")
