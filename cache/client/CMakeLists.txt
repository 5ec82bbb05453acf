# hone-remote, the only program that links libvalkey and OpenSSL.
find_package(OpenSSL 3)
if(NOT OpenSSL_FOUND)
  message(FATAL_ERROR "The remote cache needs OpenSSL 3. On Debian or Ubuntu:\n apt-get install libssl-dev\n"
                      "Or build without it, with -DHONE_REMOTE_CACHE=OFF.")
endif()
include(libvalkey.cmake)

hone_part(hone_cache_client)
target_link_libraries(hone_cache_client PUBLIC hone_cache_stores PRIVATE hone_valkey OpenSSL::SSL)

add_executable(hone-remote program/main.cpp)
target_link_libraries(hone-remote PRIVATE hone_cache_client hone_valkey OpenSSL::SSL)
set_target_properties(hone-remote PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HONE_PRIVATE_DIR})
