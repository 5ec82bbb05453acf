# hone_bench(NAME SOURCE...): bin/bench-NAME, which `./dev bench NAME` builds and runs.
function(hone_bench name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(bench-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(bench-${name} PRIVATE HONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                   HONE_HAS_CUDA=$<BOOL:${HONE_HAS_CUDA}>)
  target_link_libraries(bench-${name} PRIVATE hone::hone fmt::fmt ${CMAKE_DL_LIBS})
  if(HONE_HAS_CUDA)
    target_include_directories(bench-${name} SYSTEM PRIVATE ${HONE_CUDA_INCLUDE_DIR})
  endif()
endfunction()

add_subdirectory(launch)
add_subdirectory(tune)
add_subdirectory(search)
add_subdirectory(cache)
add_subdirectory(cpu)
add_subdirectory(bootstrap)
add_subdirectory(kernels)
