fenceline_test(harness_test SOURCES harness_test.cpp LINKS fenceline_harness)
