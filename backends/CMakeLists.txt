# What both back ends stand on. As with hone_part, those who link it can include "backends/...".
add_library(hone_backend_base STATIC architectures.cpp control_groups.cpp cores.cpp cubin.cpp device.cpp diagnostics.cpp
                                     fit.cpp installation.cpp)
target_include_directories(hone_backend_base SYSTEM PRIVATE ${HONE_XXHASH_INCLUDE_DIR})
set_source_files_properties(device.cpp PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
set(view ${PROJECT_BINARY_DIR}/parts/hone_backend_base)
file(MAKE_DIRECTORY ${view})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/backends SYMBOLIC)
target_include_directories(hone_backend_base PUBLIC ${view})
target_link_libraries(hone_backend_base PUBLIC hone_types fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(headers)
add_subdirectory(cpu)
add_subdirectory(cuda)

# All that libhone.so needs.
add_library(hone_backends STATIC registry.cpp)
target_link_libraries(hone_backends PUBLIC hone_backend_base PRIVATE hone_backend_cpu hone_backend_cuda)

# For programs that compile, never for a library: it replaces fopen in whatever links it.
add_library(hone_compilers STATIC compilers.cpp)
target_link_libraries(hone_compilers PUBLIC hone_backends PRIVATE hone_compiler_cuda)
