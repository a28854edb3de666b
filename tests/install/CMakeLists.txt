# What is installed is a plain build, which a sanitized one says nothing about.
if(NOT KPROF_SANITIZE)
  foreach(name IN ITEMS installed package clone)
    add_spec(${CMAKE_CURRENT_SOURCE_DIR}/${name}_spec.lua)
  endforeach()
  # Both have CMake write its list of installed files into the build folder.
  set_tests_properties(installed_spec package_spec PROPERTIES RESOURCE_LOCK install)
  set_tests_properties(clone_spec PROPERTIES COST 1000) # the longest, so it starts first
endif()

# This links only if the command calls nothing but what the shared library exports.
add_executable(kprof_on_shared $<TARGET_OBJECTS:kprof_command>)
target_link_libraries(kprof_on_shared PRIVATE kprof_shared)
