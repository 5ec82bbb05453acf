# hone_example(FOLDER PROGRAM): an example checks its own results, so it is also a test.
function(hone_example folder program)
  add_executable(${program} ${folder}/main.cpp)
  target_link_libraries(${program} PRIVATE hone::hone fmt::fmt)
  target_compile_definitions(${program} PRIVATE EXAMPLES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
  if(HONE_HAS_CPU)
    add_test(NAME example-${folder} COMMAND ${program})
    set_tests_properties(example-${folder} PROPERTIES ENVIRONMENT HONE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
  endif()
endfunction()

hone_example(axpy example-axpy)
hone_example(reduce example-reduce)
hone_example(demo hone-demo)
