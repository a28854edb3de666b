# Finds the libraries. Gives the target kprof_dependencies; dependency_files, for those who link
# the installed static library; and cjson_sources, if lua-cjson is to be compiled in.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)

# Plain `lua` is the name on Nix and Fedora, but elsewhere it may be another version.
pkg_search_module(LUA lua5.4 lua-5.4 lua54 lua>=5.4)
if(NOT LUA_VERSION MATCHES "^5\\.4")
  message(FATAL_ERROR "kprof needs Lua 5.4. Install it, or add the folder of its .pc file to "
                      "PKG_CONFIG_PATH; docs/installing.md has the commands.")
endif()
pkg_check_modules(LIBRARIES REQUIRED libcmark-gfm libarchive libzstd zlib libutf8proc)
find_library(CMARK_EXTENSIONS cmark-gfm-extensions HINTS ${LIBRARIES_LIBRARY_DIRS} REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

if(KPROF_CJSON_SOURCE)
  set(cjson_sources lua_cjson.c strbuf.c fpconv.c)
  list(TRANSFORM cjson_sources PREPEND ${KPROF_CJSON_SOURCE}/)
  set_source_files_properties(${cjson_sources} PROPERTIES COMPILE_OPTIONS -w)
else()
  find_library(CJSON lua5.4-cjson)
  if(NOT CJSON)
    message(FATAL_ERROR "Found no lua-cjson library for Lua 5.4. Install lua-cjson-dev, or give "
                        "its sources with -DKPROF_CJSON_SOURCE=DIR; see docs/installing.md.")
  endif()
  set(dependency_files ${CJSON})
endif()
list(APPEND dependency_files ${LUA_LINK_LIBRARIES} ${CMARK_EXTENSIONS} ${LIBRARIES_LINK_LIBRARIES}
     -pthread -lm)
if(NOT Iconv_IS_BUILT_IN)
  list(APPEND dependency_files ${Iconv_LIBRARIES})
endif()

add_library(kprof_dependencies INTERFACE)
target_include_directories(kprof_dependencies SYSTEM INTERFACE ${LUA_INCLUDE_DIRS}
                           ${LIBRARIES_INCLUDE_DIRS} ${XXHASH_INCLUDE})
target_link_libraries(kprof_dependencies INTERFACE ${dependency_files} Iconv::Iconv)
