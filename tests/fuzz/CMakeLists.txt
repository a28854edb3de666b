# Each *_fuzz.c is a libFuzzer target. `run` in this folder builds and runs them.
option(KPROF_FUZZ "Build the fuzz targets (needs clang)" OFF)

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.c)
if(NOT KPROF_FUZZ)
  # Compiled all the same, so that they keep building and the linters see them.
  add_library(fuzz_sources OBJECT ${targets})
  target_include_directories(fuzz_sources PRIVATE ..)
  target_link_libraries(fuzz_sources PRIVATE kprof_static)
  return()
endif()

foreach(target IN LISTS targets)
  get_filename_component(name ${target} NAME_WE)
  add_executable(${name} ${target} ../support/transcript.c)
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE kprof_static)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
