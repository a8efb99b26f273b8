fenceline_test(amd SOURCES compiler_test.cpp LINKS fenceline_amd
               PROPERTIES ENVIRONMENT "FENCELINE_CACHE=${PROJECT_BINARY_DIR}/kernel-cache")
