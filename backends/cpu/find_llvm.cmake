# Looks for LLVM 19, Clang 19 and oneTBB, and sets `missing` to the first that is not there. It asks
# llvm-config, since LLVM's CMake package stops the configuration if any of its tools is absent.
function(hone_ask_llvm variable)
  execute_process(COMMAND ${HONE_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

find_program(HONE_LLVM_CONFIG NAMES llvm-config-19 llvm-config HINTS /usr/lib/llvm-19/bin
             DOC "LLVM 19's llvm-config")
hone_ask_llvm(llvm_version --version)
if(NOT "${llvm_version}" MATCHES "^19\\.")
  set(missing "LLVM 19 (llvm-19-dev)")
  return()
endif()

hone_ask_llvm(llvm_includes --includedir)
hone_ask_llvm(llvm_folder --libdir)
hone_ask_llvm(llvm_rtti --has-rtti)
hone_ask_llvm(orc_archives --link-static --libfiles orcjit)
find_library(HONE_LLVM_LIBRARY NAMES LLVM-19 LLVM PATHS ${llvm_folder} NO_DEFAULT_PATH)
find_library(HONE_CLANG_LIBRARY NAMES clang-cpp PATHS ${llvm_folder} NO_DEFAULT_PATH)
find_package(TBB 2021 QUIET CONFIG)

if(NOT orc_archives OR NOT HONE_LLVM_LIBRARY OR NOT EXISTS ${llvm_includes}/llvm/IR/Module.h)
  set(missing "LLVM 19's headers and libraries (llvm-19-dev)")
elseif(NOT HONE_CLANG_LIBRARY OR NOT EXISTS ${llvm_includes}/clang/Frontend/CompilerInstance.h)
  set(missing "Clang 19's headers and library (libclang-19-dev, libclang-cpp19-dev)")
elseif(NOT TBB_FOUND)
  set(missing "oneTBB (libtbb-dev)")
endif()
