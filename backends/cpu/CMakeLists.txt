set(missing "")
if(HONE_CPU)
  include(find_llvm.cmake)
endif()
if(HONE_CPU AND NOT missing)
  set(HONE_HAS_CPU ON CACHE INTERNAL "")
else()
  set(HONE_HAS_CPU OFF CACHE INTERNAL "")
endif()
if(missing)
  message(STATUS "Building without the CPU back end, for want of ${missing}")
endif()

add_library(hone_backend_cpu STATIC device.cpp find_compiler.cpp function.cpp plugins.cpp)
target_link_libraries(hone_backend_cpu PUBLIC hone_backend_base PRIVATE hone_builtin_headers Threads::Threads)

if(HONE_HAS_CPU)
  file(REAL_PATH ${HONE_LLVM_LIBRARY} llvm_file)
  file(REAL_PATH ${HONE_CLANG_LIBRARY} clang_file)
  cmake_path(GET llvm_file FILENAME llvm_name)
  cmake_path(GET clang_file FILENAME clang_name)
  cmake_path(GET llvm_file PARENT_PATH llvm_real_folder)
endif()
target_compile_definitions(
  hone_backend_cpu
  PRIVATE HONE_HAS_CPU=$<BOOL:${HONE_HAS_CPU}> HONE_LLVM_NAME="${llvm_name}" HONE_CLANG_NAME="${clang_name}"
          HONE_LLVM_FOLDERS="${llvm_real_folder}:${llvm_folder}:/usr/local/lib:/usr/lib64:/usr/lib")
if(NOT HONE_HAS_CPU)
  return()
endif()

# hone_cpu_plugin(NAME LIBRARY...): target hone_cpu_NAME, the file cpu-NAME.so, from the folder NAME.
function(hone_cpu_plugin name)
  set(target hone_cpu_${name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME cpu-${name} LINK_DEPENDS ${exports}
                                             LIBRARY_OUTPUT_DIRECTORY ${HONE_PRIVATE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${llvm_includes})
  target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${llvm_rtti}>>:-fno-rtti>)
  target_link_libraries(${target} PRIVATE hone_backend_base ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--version-script=${exports}
                      LINKER:--gc-sections LINKER:--as-needed LINKER:-z,defs)
  add_dependencies(hone_backend_cpu ${target})
endfunction()

# The application may hold another LLVM, so this one is linked in and hidden.
hone_cpu_plugin(runtime ${orc_archives} TBB::tbb Threads::Threads)
hone_cpu_plugin(compiler hone_builtin_headers ${HONE_CLANG_LIBRARY} ${HONE_LLVM_LIBRARY})
# Its libraries are loaded ahead of it. With no path in it, installing leaves its build id true.
set_target_properties(hone_cpu_compiler PROPERTIES SKIP_BUILD_RPATH ON)
