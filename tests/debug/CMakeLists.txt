if(NOT HONE_HAS_CPU OR NOT TARGET hone_cli)
  return()
endif()

# debuggee(NAME SOURCE...): a program for gdb and perf to watch.
function(debuggee name)
  add_executable(${name} debuggee/main.cpp ${ARGN})
  target_link_libraries(${name} PRIVATE hone::hone)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
debuggee(debuggee-plain)
debuggee(debuggee-with-jit debuggee/other_jit.cpp)

# Each skips by itself, if its tool is missing.
hone_test_program(debug hone::hone)
add_dependencies(test-debug debuggee-plain debuggee-with-jit hone_cli)
target_compile_definitions(test-debug PRIVATE HONE_DEBUGGEE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
                                              HONE_PROGRAM="$<TARGET_FILE:hone_cli>")
foreach(suite gdb perf perf-map)
  add_test(NAME debug-${suite} COMMAND test-debug --test-suite=${suite})
  set_tests_properties(debug-${suite} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
