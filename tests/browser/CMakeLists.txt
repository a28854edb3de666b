# Each *.test.js runs under Node's test runner, after `npm ci` in this folder.
file(GLOB tests CONFIGURE_DEPENDS *.test.js)
foreach(test IN LISTS tests)
  get_filename_component(name ${test} NAME_WE)
  add_test(NAME browser_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${test}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(browser_${name} PROPERTIES ENVIRONMENT KPROF_BUILD=${PROJECT_BINARY_DIR}
                                                  SKIP_RETURN_CODE 77)
endforeach()
