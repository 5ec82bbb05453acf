# These programs differ in the driver that they meet, so each lists its sources.
function(cuda_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LINK")
  add_executable(test-${name} ${test_SOURCES})
  target_include_directories(test-${name} SYSTEM PRIVATE ${HONE_CUDA_INCLUDE_DIR})
  target_link_libraries(test-${name} PRIVATE hone_test_main ${test_LINK})
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

function(test_module name)
  add_library(${name} MODULE ${name}.cpp)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

test_module(installed_library)
target_link_libraries(installed_library PRIVATE hone_backend_base)
target_link_options(installed_library PRIVATE LINKER:--build-id=0x0123456789abcdef)
cuda_test(installation SOURCES installation_test.cpp LINK hone_backend_base)
add_dependencies(test-installation installed_library)
target_compile_definitions(test-installation PRIVATE HONE_PRIVATE_DIR="${HONE_PRIVATE_DIR}"
                                                     HONE_INSTALLED_LIBRARY="$<TARGET_FILE:installed_library>")

if(NOT HONE_HAS_CUDA)
  cuda_test(cuda-absent SOURCES absent_test.cpp LINK hone_compiler_cuda)
  return()
endif()

test_module(untraceable_nvrtc)
target_include_directories(untraceable_nvrtc SYSTEM PRIVATE ${HONE_CUDA_INCLUDE_DIR})
cuda_test(cuda-compiler SOURCES compiler_test.cpp layouts_test.cpp pch_heap_test.cpp precompiled_test.cpp
                                probes_test.cpp toolkit_test.cpp LINK hone_compiler_cuda)
add_dependencies(test-cuda-compiler untraceable_nvrtc)
target_compile_definitions(test-cuda-compiler PRIVATE HONE_UNTRACEABLE_NVRTC="$<TARGET_FILE:untraceable_nvrtc>")

cuda_test(cuda-calls SOURCES calls_test.cpp LINK hone_compiler_cuda hone_driver_stand_in)

# Once on the real driver, if there is one, and once on the stand-in.
cuda_test(cuda-device SOURCES bulk_work_test.cpp device_test.cpp LINK hone_compiler_cuda)
add_dependencies(test-cuda-device hone_driver_stand_in)
add_test(NAME cuda-device-stand-in COMMAND test-cuda-device)
set_tests_properties(
  cuda-calls cuda-device-stand-in
  PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
             ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${PROJECT_BINARY_DIR}/tests/driver)

# No GPU is needed to see that the back end's own PTX assembles.
find_program(ptxas ptxas HINTS ${HONE_CUDA_H_DIR}/../bin NO_CACHE)
if(ptxas)
  add_test(NAME cuda-ptx COMMAND ${ptxas} --warning-as-error -arch=sm_80 -o utilities.cubin
                                 ${PROJECT_SOURCE_DIR}/backends/cuda/utilities.ptx)
endif()
