# hone's headers and examples, with other releases of NVRTC and for other GPUs than this machine's.
if(NOT HONE_HAS_CUDA)
  return()
endif()

hone_test_program(nvrtc hone::hone)
target_sources(test-nvrtc PRIVATE ../integration/fixture.cpp)
add_dependencies(test-nvrtc hone_driver_stand_in)

# `./dev test --frameworks` installs these.
set(oldest HONE_NVRTC=${PROJECT_SOURCE_DIR}/.deps/nvrtc/oldest/nvidia)
set(newest HONE_NVRTC=${PROJECT_SOURCE_DIR}/.deps/nvrtc/newest/nvidia)
set(stand_in HONE_TEST_DEVICE=stand-in LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/driver)
hone_test_run(nvrtc oldest-sm70 ${stand_in} HONE_STAND_IN_CC=70 ${oldest})
hone_test_run(nvrtc oldest-sm90 ${stand_in} HONE_STAND_IN_CC=90 ${oldest})
hone_test_run(nvrtc newest-sm90 ${stand_in} HONE_STAND_IN_CC=90 ${newest})
hone_test_run(nvrtc newest-sm100 ${stand_in} HONE_STAND_IN_CC=100 ${newest})
hone_test_run(nvrtc newest-sm120 ${stand_in} HONE_STAND_IN_CC=120 ${newest})

add_executable(test-ptx ptx/alignment_test.cpp ptx/resources_test.cpp ptx/shared_addresses_test.cpp)
target_link_libraries(test-ptx PRIVATE hone_test_main hone_compiler_cuda)
hone_test_run(ptx installed)
hone_test_run(ptx oldest ${oldest})
hone_test_run(ptx newest ${newest})
