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

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/hone.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@lib_to_include@

Name: hone
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lhone
]])
install(FILES ${PROJECT_BINARY_DIR}/hone.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
