cmake_minimum_required(VERSION 3.21)
project(kprof VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Profiler for K proofs on the Haskell backend")

option(KPROF_TESTS "Build the tests" OFF)
option(KPROF_WERROR "Treat warnings as errors" OFF)
set(KPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(KPROF_CJSON_SOURCE "" CACHE PATH "lua-cjson's sources, where no library of it is installed")
# Whoever builds the tests is editing, and would wait for a slow link after each edit.
set(lto ON)
if(KPROF_TESTS)
  set(lto OFF)
endif()
option(KPROF_LTO "Optimise a Release build at link time, where the compiler can" ${lto})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Each libc's switch for POSIX together with memmem and its like.
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla $<$<BOOL:${KPROF_WERROR}>:-Werror>)
if(KPROF_SANITIZE)
  add_compile_options(-fsanitize=${KPROF_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KPROF_SANITIZE})
endif()

include(GNUInstallDirs)
add_subdirectory(engine)
if(KPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
