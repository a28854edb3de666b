# The last release's C example, for spec/release_spec.lua.
add_executable(release_example ../fixtures/release/examples/c/spans.c)
target_link_libraries(release_example PRIVATE kprof_static)
