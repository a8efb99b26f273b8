if(TARGET fenceline_vulkan)
  fenceline_test(vulkan_test PARALLEL SOURCES spirv_test.cpp LINKS fenceline_vulkan
                 PROPERTIES ENVIRONMENT FENCELINE_CACHE=)
endif()
