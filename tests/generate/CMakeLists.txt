fenceline_test(generate PARALLEL SOURCES generator_test.cpp in_kernel_test.cpp pairs_test.cpp
               LINKS fenceline_generate fenceline_matrix fenceline_test_schema)
target_compile_definitions(generate PRIVATE TEST_SCHEMA="${PROJECT_SOURCE_DIR}/schemas/test.schema.json")
