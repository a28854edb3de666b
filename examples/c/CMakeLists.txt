# Builds the example against an installed kprof. Name its prefix in CMAKE_PREFIX_PATH if need be.
cmake_minimum_required(VERSION 3.16)
project(spans LANGUAGES C)
find_package(kprof 0.1 REQUIRED)

add_executable(spans spans.c)
target_link_libraries(spans PRIVATE kprof::kprof)

add_executable(spans_static spans.c)
target_link_libraries(spans_static PRIVATE kprof::static)
