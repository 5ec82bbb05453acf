add_subdirectory(trial)
add_subdirectory(worker)

hone_part(hone_tune tune search)
target_include_directories(hone_tune PUBLIC include)
target_link_libraries(hone_tune PUBLIC hone_types Threads::Threads)

hone_part(hone_stored stored)
target_link_libraries(hone_stored PUBLIC hone_cache hone_tune hone_workers)

# From the bottom up. Each folder can include only what it links.
hone_part(hone_support support)
target_link_libraries(hone_support PUBLIC hone_cache hone_workers)
target_include_directories(hone_support PUBLIC include)

hone_part(hone_binding binding)
target_link_libraries(hone_binding PUBLIC hone_frontend hone_backends)
target_include_directories(hone_binding PUBLIC include)

hone_part(hone_code code)
target_link_libraries(hone_code PUBLIC hone_support hone_frontend hone_stored)

hone_part(hone_records records)
target_link_libraries(hone_records PUBLIC hone_code hone_binding)

hone_part(hone_dispatch dispatch)
target_link_libraries(hone_dispatch PUBLIC hone_records hone_trial)

hone_part(hone_launch_tuning launch_tuning)
target_link_libraries(hone_launch_tuning PUBLIC hone_dispatch)

hone_part(hone_resolve resolve)
target_link_libraries(hone_resolve PUBLIC hone_launch_tuning)

hone_part(hone_kernel kernel)
target_link_libraries(hone_kernel PUBLIC hone_resolve)

hone_part(hone_shipping shipping)
target_link_libraries(hone_shipping PUBLIC hone_kernel)

hone_part(hone_op op)
target_link_libraries(hone_op PUBLIC hone_resolve)

hone_part(hone_recording recording)
target_link_libraries(hone_recording PUBLIC hone_op)

# Pairing two pointers in a vector register only to part them again costs each launch nine instructions.
set_source_files_properties(kernel/launch.cpp resolve/resolver.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

add_subdirectory(capi)

file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(hone SHARED ${api_sources})
add_library(hone::hone ALIAS hone)
target_compile_features(hone PUBLIC cxx_std_20)
target_include_directories(hone PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                       $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/frontend/types/include>)
# These two hold public functions that the engine itself may not call.
target_link_libraries(hone PRIVATE -Wl,--whole-archive $<TARGET_FILE:hone_types> $<TARGET_FILE:hone_tune> -Wl,--no-whole-archive
                                   hone_kernel hone_op hone_recording hone_shipping)
# Fork handlers and loaded kernels point into the library, so it is never unloaded.
target_link_options(hone PRIVATE LINKER:--no-undefined LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# A wheel cannot hold the links that go with a version.
if(NOT SKBUILD)
  set_target_properties(hone PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
add_dependencies(hone hone-worker)

# The C interface is in the same library, so that its launches reach the dispatcher directly.
target_link_libraries(hone PRIVATE -Wl,--whole-archive $<TARGET_FILE:hone_capi> -Wl,--no-whole-archive hone_capi)
include(capi/filter.cmake)

hone_part(hone_sweep sweep)
target_link_libraries(hone_sweep PUBLIC hone_cache)

add_subdirectory(cli)
if(HONE_PYTHON)
  add_subdirectory(python)
endif()
