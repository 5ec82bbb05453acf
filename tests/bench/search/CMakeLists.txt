# It drives the tuner itself, so it needs neither a compiler nor a device.
add_executable(bench-search EXCLUDE_FROM_ALL main.cpp replay.cpp table.cpp)
target_link_libraries(bench-search PRIVATE hone_tune)
