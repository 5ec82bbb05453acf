# The target hone_valkey: libvalkey, the Valkey project's client, which also speaks to Redis. Debian and Ubuntu package
# no C client that knows clusters, so pip fetches the source, from whichever index it is set up to use.
set(HONE_LIBVALKEY_DIR "" CACHE PATH "The source of libvalkey 0.5, for a build that downloads nothing")
set(HONE_DOWNLOAD_DIR ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where downloads are kept; builds can share it")

# Puts the archive that `requirement` pins in HONE_DOWNLOAD_DIR, unless it is there.
function(hone_download_libvalkey requirement archive hash)
  if(EXISTS ${archive})
    file(SHA256 ${archive} found)
    if(found STREQUAL hash)
      return()
    endif()
  endif()
  if(SKBUILD)
    set(python ${Python_EXECUTABLE})
  else()
    set(python python3)
  endif()
  # Other builds must never see half of the file.
  string(MD5 own ${CMAKE_CURRENT_BINARY_DIR})
  set(partial ${HONE_DOWNLOAD_DIR}/${own}.partial)
  # Only the C files are used and nothing is installed, so it does not matter which Python this is.
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env PIP_REQUIRE_VIRTUALENV=0
            ${python} -m pip download --quiet --disable-pip-version-check --no-deps --no-binary libvalkey
            --ignore-requires-python --requirement ${requirement} --dest ${partial}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  cmake_path(GET archive FILENAME name)
  if(status EQUAL 0)
    file(RENAME ${partial}/${name} ${archive})
  endif()
  file(REMOVE_RECURSE ${partial})
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "pip could not download libvalkey, which the remote cache needs:\n ${output}\n"
                        "On Debian or Ubuntu, pip is in python3-pip. With no network, put ${name} in "
                        "${HONE_DOWNLOAD_DIR}, or set HONE_LIBVALKEY_DIR to the source of libvalkey 0.5, or build "
                        "without the remote cache, with -DHONE_REMOTE_CACHE=OFF.")
  endif()
endfunction()

set(valkey ${HONE_LIBVALKEY_DIR})
if(NOT valkey)
  set(requirement ${CMAKE_CURRENT_LIST_DIR}/libvalkey.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${requirement})
  file(STRINGS ${requirement} pin REGEX "^libvalkey==")
  string(REGEX MATCH "==([0-9.]+) --hash=sha256:([0-9a-f]+)" pin "${pin}")
  set(release libvalkey-${CMAKE_MATCH_1})
  set(valkey ${CMAKE_CURRENT_BINARY_DIR}/${release}/vendor/libvalkey)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${release}/${CMAKE_MATCH_2}.unpacked)
  if(NOT EXISTS ${stamp})
    hone_download_libvalkey(${requirement} ${HONE_DOWNLOAD_DIR}/${release}.tar.gz ${CMAKE_MATCH_2})
    file(ARCHIVE_EXTRACT INPUT ${HONE_DOWNLOAD_DIR}/${release}.tar.gz DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
    file(TOUCH ${stamp})
  endif()
elseif(NOT EXISTS ${valkey}/include/valkey/cluster.h)
  message(FATAL_ERROR "HONE_LIBVALKEY_DIR is ${valkey}, which lacks include/valkey/cluster.h. It must name the source "
                      "of libvalkey 0.5.")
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
