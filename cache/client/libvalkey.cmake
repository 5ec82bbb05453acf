# The target hone_valkey: libvalkey, the Valkey project's client, which also speaks to Redis. Debian and Ubuntu package
# no C client that knows clusters, so pip fetches the source, from whichever index it is set up to use.
set(HONE_LIBVALKEY_DIR "" CACHE PATH "The source of libvalkey 0.5, for a build that downloads nothing")

set(valkey ${HONE_LIBVALKEY_DIR})
if(NOT valkey)
  set(requirement ${CMAKE_CURRENT_LIST_DIR}/libvalkey.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${requirement})
  file(STRINGS ${requirement} pin REGEX "^libvalkey==")
  string(REGEX REPLACE "==([0-9.]+) .*" "-\\1" release "${pin}")
  set(valkey ${CMAKE_CURRENT_BINARY_DIR}/${release}/vendor/libvalkey)
  if(NOT EXISTS ${valkey})
    if(SKBUILD)
      set(python ${Python_EXECUTABLE})
    else()
      set(python python3)
    endif()
    # Only the C files are used, so Python's version is of no matter.
    execute_process(
      COMMAND ${python} -m pip download --quiet --disable-pip-version-check --no-deps --no-binary libvalkey
              --ignore-requires-python --requirement ${requirement} --dest ${CMAKE_CURRENT_BINARY_DIR}
      RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "pip could not download libvalkey, which the remote cache needs:\n ${output}\n"
                          "On Debian or Ubuntu, pip is in python3-pip. With no network, set HONE_LIBVALKEY_DIR to the "
                          "source of libvalkey 0.5, or build without the remote cache, with -DHONE_REMOTE_CACHE=OFF.")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_BINARY_DIR}/${release}.tar.gz DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
  endif()
endif()

set(sources adlist alloc async cluster command conn crc16 dict dns net read sds timer tls valkey vkutil)
list(TRANSFORM sources REPLACE ".+" "${valkey}/src/\\0.c")
add_library(hone_valkey STATIC ${sources})
target_include_directories(hone_valkey SYSTEM PUBLIC ${valkey}/include PRIVATE ${valkey}/include/valkey ${valkey}/src)
target_link_libraries(hone_valkey PRIVATE OpenSSL::SSL)
# Its warnings, and what UBSan finds in it, are not ours to mend.
target_compile_options(hone_valkey PRIVATE -w -fno-sanitize=undefined)
set_target_properties(hone_valkey PROPERTIES C_STANDARD 99 C_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
# Its licence asks to go wherever its code does.
install(FILES ${valkey}/COPYING DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/hone RENAME libvalkey-license)
