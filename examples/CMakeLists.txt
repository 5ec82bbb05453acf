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
foreach(name softmax rmsnorm matmul attention)
  hone_example(${name} example-${name})
endforeach()
hone_example(demo hone-demo)
add_subdirectory(bootstrap)

add_subdirectory(c)
if(HONE_HAS_CPU)
  set(cache HONE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
  add_test(NAME example-c COMMAND example-c ${CMAKE_CURRENT_SOURCE_DIR}/c/row_sums.cu)
  set_tests_properties(example-c PROPERTIES ENVIRONMENT ${cache})
  # A sanitized library is of no use to a program that rustc links.
  if(NOT HONE_SANITIZE)
    add_test(NAME example-rust WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/rust
             COMMAND sh -c "command -v cargo || { echo 'skipped: there is no cargo'; exit 77; }; cargo test --frozen")
    set_tests_properties(example-rust PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
                         "${cache};PKG_CONFIG_PATH=${PROJECT_BINARY_DIR};CARGO_TARGET_DIR=${CMAKE_CURRENT_BINARY_DIR}/rust")
  endif()
endif()
