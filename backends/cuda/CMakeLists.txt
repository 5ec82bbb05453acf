include(headers.cmake)

if(NOT HONE_HAS_CUDA)
  add_library(hone_backend_cuda STATIC absent.cpp)
  target_link_libraries(hone_backend_cuda PUBLIC hone_backend_base)
  add_library(hone_compiler_cuda ALIAS hone_backend_cuda)
  return()
endif()

# The device, and the description of the compiler.
add_library(hone_backend_cuda STATIC address_range.cpp backend.cpp context.cpp device.cpp driver.cpp function.cpp
                                     nvcc/search.cpp occupancy.cpp releases.cpp scratch.cpp tensor_map.cpp toolkit.cpp
                                     utilities.cpp textures.cpp variables.cpp virtual_memory.cpp)
target_include_directories(hone_backend_cuda SYSTEM PRIVATE ${HONE_CUDA_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hone_backend_cuda PUBLIC hone_backend_base PRIVATE hone_builtin_headers Threads::Threads)

file(READ utilities.ptx ptx)
file(CONFIGURE OUTPUT utilities.ptx.inc CONTENT "R\"ptx(@ptx@)ptx\"\n" @ONLY)

# The compiler. Its sources decide what a binary holds, so their digest is part of the binary's key.
set(sources compiler/compiler.cpp compiler/dwarf.cpp compiler/file_view.cpp compiler/interpose.cpp
            compiler/layouts.cpp compiler/library.cpp compiler/options.cpp compiler/pch_heap.cpp
            compiler/precompiled_headers.cpp compiler/prefix.cpp compiler/ptx_lines.cpp compiler/ptx_module.cpp
            compiler/ptx_writes.cpp compiler/questions.cpp compiler/shared_addresses.cpp compiler/shared_offsets.cpp
            linking/cubin_variables.cpp linking/linker.cpp linking/steps.cpp linking/variables.cpp nvcc/flags.cpp
            nvcc/inclusions.cpp nvcc/mirror.cpp nvcc/nvcc.cpp nvcc/workspace.cpp)
set(lowering)
foreach(source IN LISTS sources ITEMS ../parameter_code.h ../variable_names.h)
  file(SHA1 ${CMAKE_CURRENT_SOURCE_DIR}/${source} digest)
  string(SHA1 lowering "${lowering}${digest}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ../parameter_code.h ../variable_names.h
                                                               utilities.ptx)
set_property(SOURCE backend.cpp PROPERTY COMPILE_DEFINITIONS HONE_LOWERING="${lowering}")
set_property(SOURCE toolkit.cpp PROPERTY COMPILE_DEFINITIONS HONE_BUILD_TOOLKIT="${nvrtc_root}"
                                         HONE_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

add_library(hone_compiler_cuda STATIC ${sources})
target_include_directories(hone_compiler_cuda SYSTEM PRIVATE ${HONE_CUDA_INCLUDE_DIR})
target_link_libraries(hone_compiler_cuda PUBLIC hone_backend_cuda PRIVATE hone_builtin_headers)
foreach(name fopen fopen64 stat stat64 __xstat __xstat64 mkstemp mkstemp64 getcwd mmap)
  target_link_options(hone_compiler_cuda INTERFACE LINKER:--export-dynamic-symbol=${name})
endforeach()
