# Specs run the document modules in a stock Lua, which needs this one binding. See .busted.
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
add_library(unicode MODULE ${PROJECT_SOURCE_DIR}/engine/script/bind_unicode.c)
target_include_directories(unicode PRIVATE $<TARGET_PROPERTY:kprof_dependencies,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(unicode PRIVATE PkgConfig::UTF8PROC)
target_compile_options(unicode PRIVATE -fno-sanitize=all)
target_link_options(unicode PRIVATE -fno-sanitize=all $<$<PLATFORM_ID:Darwin>:-undefined dynamic_lookup>)
set_target_properties(unicode PROPERTIES PREFIX "" C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY kprof)
