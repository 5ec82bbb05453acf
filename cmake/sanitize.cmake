# HONE_SANITIZE is `address`, which includes UBSan and readies the parsers for libFuzzer, or `thread`. It needs Clang.
if(HONE_SANITIZE STREQUAL "address")
  # The last two checks read type information, which neither LLVM nor a kernel has.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-sanitize=vptr,function)
elseif(HONE_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "HONE_SANITIZE is '${HONE_SANITIZE}'; it must be address or thread")
endif()
set(CMAKE_CXX_FLAGS_DEBUG "-O0 -gline-tables-only")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE HONE_ASAN_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET HONE_ASAN_LIBRARY PARENT_PATH runtimes)
add_compile_options(${sanitizers} -DHONE_SANITIZED)
add_link_options(${sanitizers} -shared-libsan LINKER:-rpath,${runtimes})
