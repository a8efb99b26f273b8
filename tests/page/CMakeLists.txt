add_test(NAME page COMMAND node --test "${CMAKE_CURRENT_SOURCE_DIR}/page.test.js")
set_tests_properties(page PROPERTIES TIMEOUT 300 RUN_SERIAL ON ENVIRONMENT "FENCELINE=$<TARGET_FILE:fenceline>")
