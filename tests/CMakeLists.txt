find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(LUA_PROGRAM NAMES lua5.4 lua54 lua REQUIRED)

# The `busted` command may start another Lua than 5.4, so its runner is called from a script.
set(BUSTED ${CMAKE_CURRENT_SOURCE_DIR}/support/busted.lua)

# Each unit/*_test.c is a cmocka program; support/*.c is linked into all of them.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
file(GLOB units CONFIGURE_DEPENDS unit/*_test.c)
foreach(unit IN LISTS units)
  get_filename_component(name ${unit} NAME_WE)
  add_executable(${name} ${unit} ${support})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE kprof_static PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

set(spec_environment KPROF_BUILD=${PROJECT_BINARY_DIR} KPROF_LUA=${LUA_PROGRAM})
if(KPROF_SANITIZE MATCHES address)
  # The interpreter needs the sanitizer's runtime before it can load the module.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND spec_environment KPROF_PRELOAD=${runtime})
endif()

function(add_spec spec)
  get_filename_component(name ${spec} NAME_WE)
  add_test(NAME ${name} COMMAND ${LUA_PROGRAM} ${BUSTED} --output TAP ${spec}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${spec_environment}")
endfunction()

# Each spec/*_spec.lua is a busted file.
file(GLOB specs CONFIGURE_DEPENDS spec/*_spec.lua)
foreach(spec IN LISTS specs)
  add_spec(${spec})
endforeach()

# Tests that need more than that bring their own CMakeLists.txt.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
