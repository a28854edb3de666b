# Run by CPack on the staged files: what Debian wants otherwise than `cmake --install` does it.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/kprof.1 COMMAND_ERROR_IS_FATAL ANY)
