fenceline_test(kernels_test SOURCES kernels_test.cpp LINKS fenceline_kernels)
