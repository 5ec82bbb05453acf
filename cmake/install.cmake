# An installation can be moved: every path in it is relative to the file that holds it.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hone)

install(TARGETS hone hone_c EXPORT hone INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY engine/include/ frontend/types/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
# The worker, and whichever plug-ins were built.
install(DIRECTORY ${HONE_PRIVATE_DIR}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/hone USE_SOURCE_PERMISSIONS)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(hone_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS hone_cli)

# hone::hone needs no other package, so the configuration file seeks none.
install(EXPORT hone NAMESPACE hone:: FILE hone-targets.cmake DESTINATION ${package_dir})
file(WRITE ${PROJECT_BINARY_DIR}/package/hone-config.cmake [[
include("${CMAKE_CURRENT_LIST_DIR}/hone-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/embed.cmake")
]])
install(FILES cmake/embed.cmake cmake/embed_files.cmake DESTINATION ${package_dir})
# Before 1.0, a minor release may break its users.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/hone-config-version.cmake COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})

# write_pkg_config(FILE LIBRARY LIBDIR CFLAGS), in the build folder.
function(write_pkg_config file library libdir cflags)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${file} @ONLY CONTENT [[
libdir=@libdir@

Name: @library@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: @cflags@
Libs: -L${libdir} -l@library@
]])
endfunction()

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library hone hone-c)
  write_pkg_config(pkgconfig/${library}.pc ${library} "\${pcfiledir}/.." "-I\${libdir}/${lib_to_include}")
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
# With the build folder in PKG_CONFIG_PATH, a program finds hone there.
write_pkg_config(hone-c-uninstalled.pc hone-c "\${pcfiledir}/lib" "\"-I${PROJECT_SOURCE_DIR}/engine/include\"")
