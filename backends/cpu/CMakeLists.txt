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

add_library(hone_backend_cpu STATIC blocks.cpp device.cpp find_compiler.cpp function.cpp plugins.cpp runner.cpp
                                    scheduler.cpp scratch.cpp spread_copy.cpp)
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

# hone_cpu_unity(TARGET SOURCE...): compiles each folder's sources as one unit, to parse LLVM's headers only once.
function(hone_cpu_unity target)
  set(sources ${ARGN})
  # The first silences a warning in those headers, and the others have private names that their neighbors have too.
  list(FILTER sources EXCLUDE REGEX "/(layouts|gang/bytes|gang/records)\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# The part of the compiler that the build also runs, to precompile the prelude into the plug-in. That way
# it can be neither stale nor missing.
set(clang_sources compiler/header_files.cpp compiler/invocation.cpp compiler/options.cpp)
list(TRANSFORM clang_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(hone_cpu_clang STATIC ${clang_sources})
hone_cpu_unity(hone_cpu_clang ${clang_sources})
target_include_directories(hone_cpu_clang SYSTEM PUBLIC ${llvm_includes})
target_compile_options(hone_cpu_clang PUBLIC $<$<NOT:$<BOOL:${llvm_rtti}>>:-fno-rtti>)
target_link_libraries(hone_cpu_clang PUBLIC hone_backend_base hone_builtin_headers ${HONE_CLANG_LIBRARY}
                                            ${HONE_LLVM_LIBRARY})
add_executable(hone-precompiler precompiler/main.cpp)
set_target_properties(hone-precompiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hone-precompiler PRIVATE hone_cpu_clang)
add_custom_command(
  OUTPUT prelude.cpp
  COMMAND hone-precompiler prelude.cpp
  DEPENDS hone-precompiler
  COMMENT "Precompiling the prelude"
  VERBATIM)
set_source_files_properties(prelude.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# hone_cpu_plugin(NAME LIBRARY...): target hone_cpu_NAME, the file cpu-NAME.so, from the folder NAME.
function(hone_cpu_plugin name)
  set(target hone_cpu_${name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(REMOVE_ITEM sources ${clang_sources})
  add_library(${target} MODULE ${sources})
  hone_cpu_unity(${target} ${sources})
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
hone_cpu_plugin(compiler hone_cpu_clang)
target_sources(hone_cpu_compiler PRIVATE prelude.cpp)
# Its libraries are loaded ahead of it. With no path in it, installing leaves its build id true.
set_target_properties(hone_cpu_compiler PROPERTIES SKIP_BUILD_RPATH ON)
