# What `cmake --install` installs, and the Debian package that CPack makes of it.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS kprof)
install(TARGETS kprof_shared kprof_static EXPORT kprof INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kprof TYPE INCLUDE)

# Plain lib/, as the stock interpreter looks in lib/lua/5.4 under both /usr and /usr/local.
install(TARGETS kprof_module DESTINATION lib/lua/5.4)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_PREFIX}/lib/lua/5.4 ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kprof_module PROPERTIES INSTALL_RPATH
                      "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_library}")

# To read and copy. They stay off Lua's path, where they would hide the module.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lua ${PROJECT_SOURCE_DIR}/reports DESTINATION ${data}/kprof)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${manual})
file(GLOB generators CONFIGURE_DEPENDS ${here}/manual/*)
add_custom_command(
  OUTPUT ${manual}/kprof.man ${manual}/kprof.bash ${manual}/kprof.zsh ${manual}/kprof.fish
  COMMAND sh ${here}/manual/generate $<TARGET_FILE:kprof>
  WORKING_DIRECTORY ${manual} DEPENDS kprof ${generators} VERBATIM)
add_custom_target(kprof_manual ALL DEPENDS ${manual}/kprof.man)
install(FILES ${manual}/kprof.man DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME kprof.1)
install(FILES ${manual}/kprof.bash DESTINATION ${data}/bash-completion/completions RENAME kprof)
install(FILES ${manual}/kprof.zsh DESTINATION ${data}/zsh/site-functions RENAME _kprof)
install(FILES ${manual}/kprof.fish DESTINATION ${data}/fish/vendor_completions.d)

# Both kinds of package file find the rest from where they lie, so a prefix can be moved.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependency_files " " private_libraries)
configure_file(${here}/kprof.pc.in kprof.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kprof.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kprof)
install(EXPORT kprof NAMESPACE kprof:: FILE kprofConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kprofConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kprofConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kprof project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
    "kprof reads the logs of K's Haskell backend and reports where a proof's time
went, rule by rule. This package has the command, the C library with its
headers, and the module for Lua 5.4.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lua5.4, lua-busted")
set(CPACK_PRE_BUILD_SCRIPTS ${here}/debian.cmake)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_CURRENT_BINARY_DIR})
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
