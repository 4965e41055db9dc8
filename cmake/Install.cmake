include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(einloom_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/einloom)

set_target_properties(einloom_c PROPERTIES EXPORT_NAME c INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(einloom_core PROPERTIES EXPORT_NAME core)
set_target_properties(einloom_reference PROPERTIES EXPORT_NAME reference)
if(BUILD_SHARED_LIBS AND NOT APPLE AND NOT CMAKE_INSTALL_RPATH)
  # A program's run path does not reach the core when only these need it.
  set_target_properties(einloom einloom_c einloom_reference PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

install(TARGETS einloom einloom_c einloom_core einloom_reference EXPORT einloomTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY engine/include/ reference/include/ c/include/ TYPE INCLUDE)
install(DIRECTORY c/fortran/ DESTINATION ${CMAKE_INSTALL_DATADIR}/einloom)
install(FILES LICENSE TYPE DOC)

if(EINLOOM_BUILD_TOOLS)
  if(BUILD_SHARED_LIBS AND NOT APPLE AND NOT CMAKE_INSTALL_RPATH)
    file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(einloom_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  endif()
  install(TARGETS einloom_cli)
  install(DIRECTORY conformance/cases/ DESTINATION ${CMAKE_INSTALL_DATADIR}/einloom/conformance)
endif()

set(pkg_config_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH to_include ${pkg_config_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH to_data ${pkg_config_dir} ${CMAKE_INSTALL_FULL_DATADIR})
configure_file(c/einloom.pc.in einloom.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/einloom.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(EXPORT einloomTargets NAMESPACE einloom:: DESTINATION ${einloom_package_dir})
write_basic_package_version_file(einloomConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/einloomConfig.cmake ${PROJECT_BINARY_DIR}/einloomConfigVersion.cmake
  DESTINATION ${einloom_package_dir})
