# Stand-ins for the server and for a prover, for the specs of `kprof record`.
foreach(program server prover)
  add_executable(standin_${program} ${program}.c)
  set_target_properties(standin_${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                      ${PROJECT_BINARY_DIR}/standin)
endforeach()
target_link_libraries(standin_server PRIVATE kprof_static)
set_target_properties(standin_server PROPERTIES OUTPUT_NAME kore-rpc-booster)
set_target_properties(standin_prover PROPERTIES OUTPUT_NAME prover)
