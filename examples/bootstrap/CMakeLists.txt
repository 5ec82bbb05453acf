# The benchmark links this too.
add_library(example_tfhe STATIC batch.cpp op.cpp tfhe.cpp)
target_include_directories(example_tfhe INTERFACE .)
target_link_libraries(example_tfhe PUBLIC hone::hone fmt::fmt)
target_compile_definitions(example_tfhe PRIVATE KERNEL_FILE="${CMAKE_CURRENT_SOURCE_DIR}/bootstrap.cu")

add_executable(example-bootstrap main.cpp)
target_link_libraries(example-bootstrap PRIVATE example_tfhe)

set(cache HONE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
if(HONE_HAS_CPU)
  # With no GPU in sight it runs on the CPU, where every config must fit.
  add_test(NAME example-bootstrap COMMAND example-bootstrap)
  set_tests_properties(example-bootstrap PROPERTIES ENVIRONMENT "${cache};CUDA_VISIBLE_DEVICES=-1"
                                                    FAIL_REGULAR_EXPRESSION "ruled out")
endif()

if(HONE_HAS_CUDA)
  add_executable(test-bootstrap-fallback fallback_test.cpp)
  target_link_libraries(test-bootstrap-fallback PRIVATE example_tfhe hone_driver_stand_in)
  function(fallback_test cc variant)
    add_test(NAME example-bootstrap-sm${cc} COMMAND test-bootstrap-fallback ${variant})
    set_tests_properties(example-bootstrap-sm${cc} PROPERTIES ENVIRONMENT
      "${cache};HONE_STAND_IN_CC=${cc};LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver")
  endfunction()
  fallback_test(80 grid)
  fallback_test(90 clusters)
endif()
