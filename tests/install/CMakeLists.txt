# A sanitized library is of no use to other programs.
if(HONE_SANITIZE)
  return()
endif()
add_test(NAME install
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_BINARY_DIR} $<BOOL:${HONE_HAS_CPU}>
                 $<BOOL:${HONE_REMOTE_CACHE}> -G ${CMAKE_GENERATOR}
                 -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
set_tests_properties(install PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

if(HONE_PYTHON AND HONE_HAS_CPU)
  add_test(NAME readme COMMAND ${HONE_PYTHON_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/readme.py
                               ${PROJECT_SOURCE_DIR}/README.md all ${PROJECT_BINARY_DIR})
  set_tests_properties(readme PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endif()
