# The library's side. Whatever links it needs hone-worker built too.
hone_part(hone_workers)
target_link_libraries(hone_workers PUBLIC hone_trial hone_cache Threads::Threads)

# The stamp covers the compilers as well as the messages. Otherwise a worker upgraded under a running
# program would have its binaries stored under the old build's keys.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE stamped CONFIGURE_DEPENDS ${root}/backends/[a-z]* ${root}/cache/[a-z]*
                                            ${root}/engine/trial/[a-z]* ${root}/engine/worker/[a-z]*)
set(stamp ${CMAKE_CURRENT_BINARY_DIR}/build_stamp.cpp)
add_custom_command(
  OUTPUT ${stamp}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${stamp} "-DSOURCES=${stamped}" -P ${CMAKE_CURRENT_SOURCE_DIR}/stamp.cmake
  DEPENDS ${stamped}
  VERBATIM)
target_sources(hone_workers PRIVATE ${stamp})

add_executable(hone-worker program/main.cpp program/compiling.cpp program/confinement.cpp)
target_link_libraries(hone-worker PRIVATE hone_workers hone_compilers)
set_target_properties(hone-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HONE_PRIVATE_DIR})
