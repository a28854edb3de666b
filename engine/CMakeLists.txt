include(cmake/dependencies.cmake)

file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/lua/kprof/*.lua ${PROJECT_SOURCE_DIR}/reports/*.lua
     ${CMAKE_CURRENT_SOURCE_DIR}/render/assets/*)
list(TRANSFORM assets PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE asset_files)
add_executable(kprof_embed embed/embed.c)
target_link_libraries(kprof_embed PRIVATE kprof_dependencies)
add_custom_command(
  OUTPUT asset_data.c
  COMMAND kprof_embed asset_data.c ${PROJECT_SOURCE_DIR} ${assets}
  DEPENDS kprof_embed ${asset_files})

add_custom_target(kprof_assets DEPENDS asset_data.c) # so that two libraries never race to write it

if(KPROF_LTO AND CMAKE_BUILD_TYPE STREQUAL "Release")
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES C)
endif()

add_library(kprof_internals INTERFACE)
target_include_directories(kprof_internals INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                     ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(kprof_internals INTERFACE KP_VERSION="${PROJECT_VERSION}")
target_link_libraries(kprof_internals INTERFACE kprof_dependencies)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/engine/(cli|embed|module)/")
list(APPEND sources ${cjson_sources} ${CMAKE_CURRENT_BINARY_DIR}/asset_data.c)
add_library(kprof_objects OBJECT ${sources})
add_dependencies(kprof_objects kprof_assets)
target_link_libraries(kprof_objects PUBLIC kprof_internals)

# Objects made for link-time optimisation suit one compiler only, so the archive gets its own.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  add_library(kprof_static STATIC ${sources})
  add_dependencies(kprof_static kprof_assets)
else()
  add_library(kprof_static STATIC $<TARGET_OBJECTS:kprof_objects>)
endif()
set_target_properties(kprof_static PROPERTIES OUTPUT_NAME kprof EXPORT_NAME static
                                              INTERPROCEDURAL_OPTIMIZATION OFF)
target_link_libraries(kprof_static PUBLIC $<BUILD_INTERFACE:kprof_internals>
                                   INTERFACE "$<INSTALL_INTERFACE:${dependency_files}>")

add_library(kprof_shared SHARED)
set_target_properties(kprof_shared PROPERTIES OUTPUT_NAME kprof EXPORT_NAME kprof
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(kprof_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kprof_shared PRIVATE $<BUILD_INTERFACE:kprof_objects>)

# The command is a client of the static library, or of a copy that is optimised at link time.
set(command_library kprof_static)
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(command_library kprof_optimised)
  add_library(kprof_optimised STATIC $<TARGET_OBJECTS:kprof_objects>)
  target_link_libraries(kprof_optimised PUBLIC kprof_internals)
endif()
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
add_library(kprof_command OBJECT ${command_sources})
target_include_directories(kprof_command PRIVATE ${PROJECT_SOURCE_DIR}/include .)
add_executable(kprof $<TARGET_OBJECTS:kprof_command>)
target_link_libraries(kprof PRIVATE ${command_library})
set_target_properties(kprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A module takes Lua's functions from the interpreter that loads it.
add_library(kprof_module MODULE module/module.c)
target_include_directories(kprof_module SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
target_link_libraries(kprof_module PRIVATE kprof_shared)
target_link_options(kprof_module PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(kprof_module PROPERTIES OUTPUT_NAME kprof PREFIX "" SUFFIX .so
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(packaging/install.cmake)
