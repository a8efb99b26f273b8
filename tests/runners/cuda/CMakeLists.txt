if(TARGET fenceline_cuda)
  fenceline_test(cuda_test SOURCES ptx_test.cpp LINKS fenceline_cuda_libraries PROPERTIES ENVIRONMENT FENCELINE_CACHE=)
endif()
