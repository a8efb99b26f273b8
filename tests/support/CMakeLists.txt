find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)

fenceline_library(test_schema SOURCES schema.cpp LINKS nlohmann_json::nlohmann_json)
target_include_directories(fenceline_test_schema SYSTEM PRIVATE "${VALIJSON_INCLUDE_DIR}")
target_compile_definitions(fenceline_test_schema PRIVATE VALIJSON_USE_EXCEPTIONS=1)
target_compile_options(fenceline_test_schema PRIVATE -O0)
