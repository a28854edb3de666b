find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libcmark-gfm libarchive libzstd zlib)
find_library(CMARK_EXTENSIONS cmark-gfm-extensions REQUIRED)
find_library(CJSON lua5.4-cjson REQUIRED)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/lua/kprof/*.lua ${PROJECT_SOURCE_DIR}/reports/*.lua
     ${CMAKE_CURRENT_SOURCE_DIR}/render/assets/*)
string(REPLACE ";" "\n" asset_lines "${assets}")
file(GENERATE OUTPUT assets.txt CONTENT "${asset_lines}\n")
list(TRANSFORM assets PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(
  OUTPUT asset_data.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLIST=assets.txt -DOUTPUT=asset_data.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${assets} ${CMAKE_CURRENT_BINARY_DIR}/assets.txt cmake/embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/engine/(cli|module)/")
add_library(kprof_static STATIC ${sources} asset_data.c)
set_target_properties(kprof_static PROPERTIES OUTPUT_NAME kprof)
target_include_directories(kprof_static PUBLIC ${PROJECT_SOURCE_DIR}/include
                                               ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(kprof_static PRIVATE KP_VERSION="${PROJECT_VERSION}")
target_link_libraries(kprof_static PUBLIC ${CJSON} PkgConfig::LUA ${CMARK_EXTENSIONS}
                                          PkgConfig::LIBRARIES Threads::Threads m)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/main.c)
  add_executable(kprof ${command_sources})
  target_link_libraries(kprof PRIVATE kprof_static)
  set_target_properties(kprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
