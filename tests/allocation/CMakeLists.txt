# The linker's --wrap sends the library's allocations through the test. Apple's linker lacks it.
if(NOT APPLE)
  add_executable(allocation_test allocation_test.c)
  target_include_directories(allocation_test PRIVATE ..)
  target_link_libraries(allocation_test PRIVATE kprof_static PkgConfig::CMOCKA)
  target_link_options(allocation_test PRIVATE
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
  add_test(NAME allocation_test COMMAND allocation_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(allocation_test PROPERTIES COST 900) # long, so it starts early
endif()
