fenceline_test(machine_code PARALLEL SOURCES amd_audit.cpp audit.cpp machine_code_test.cpp LINKS fenceline_amd fenceline_judging
               PROPERTIES ENVIRONMENT FENCELINE_CACHE=
                          ENVIRONMENT_MODIFICATION "PATH=path_list_append:${PROJECT_BINARY_DIR}/nvdisasm/bin")
if(TARGET fenceline_cuda)
  target_sources(machine_code PRIVATE early_use_test.cpp sass_audit.cpp)
  target_link_libraries(machine_code PRIVATE fenceline_cuda_libraries)
  target_compile_definitions(machine_code PRIVATE WITH_CUDA)
endif()
if(TARGET fenceline_vulkan)
  target_sources(machine_code PRIVATE spirv_audit.cpp)
  target_link_libraries(machine_code PRIVATE fenceline_vulkan)
  target_compile_definitions(machine_code PRIVATE WITH_VULKAN)
endif()
