if(TARGET hone_cli)
  add_test(NAME install
           COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
                   $<BOOL:${HONE_HAS_CPU}> -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
  set_tests_properties(install PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
