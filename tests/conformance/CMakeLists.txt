file(GLOB skip_lists CONFIGURE_DEPENDS skips/*.cpp)
add_library(conformance_skips OBJECT declared_skips.cpp ${skip_lists})
target_link_libraries(conformance_skips PUBLIC fenceline_litmus_builtin fmt::fmt)
target_compile_options(conformance_skips PRIVATE -O0)
fenceline_test(skip_audit PARALLEL SOURCES declared_skips_test.cpp LINKS conformance_skips)

add_library(conformance_suite OBJECT conformance.cpp detection_test.cpp faulty_device.cpp graph_nodes_test.cpp
                                     inside_a_kernel_test.cpp kernel_steps_test.cpp noncoherent_test.cpp
                                     queues_test.cpp ranges_test.cpp shared_objects_test.cpp steps_test.cpp
                                     thread_timing_test.cpp threads_test.cpp timing_test.cpp widening_test.cpp)
target_link_libraries(conformance_suite PUBLIC fenceline_runners_service fenceline_litmus_builtin GTest::gmock)
target_compile_options(conformance_suite PRIVATE -O0)

# For the runners whose devices share one address space.
add_library(conformance_peers OBJECT one_card.cpp peers_test.cpp)
target_link_libraries(conformance_peers PUBLIC fenceline_runners_service GTest::gmock)
target_compile_options(conformance_peers PRIVATE -O0)

# fenceline_conformance(RUNNER [ENVIRONMENT...]) runs the suite, as one test, on that runner if it was built.
function(fenceline_conformance runner)
  if(NOT TARGET fenceline_${runner})
    return()
  endif()
  add_executable(conformance-${runner})
  target_link_libraries(conformance-${runner} PRIVATE conformance_suite conformance_skips fenceline_${runner}
                                                      GTest::gtest_main)
  if(runner MATCHES "^(cuda|hip|hsa)")
    target_link_libraries(conformance-${runner} PRIVATE conformance_peers)
  endif()
  set_target_properties(conformance-${runner} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin"
                                                         SKIP_BUILD_RPATH ON)
  add_test(NAME conformance.${runner} COMMAND conformance-${runner})
  set(environment "FENCELINE_CACHE=${PROJECT_BINARY_DIR}/kernel-cache" ${ARGN})
  set_tests_properties(conformance.${runner} PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 900 RUN_SERIAL ON
    SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests.\n.  SKIPPED|libcuda.so.1: cannot open"
    FAIL_REGULAR_EXPRESSION "Validation Error;VUID-")
endfunction()

fenceline_conformance(cpu FENCELINE_REQUIRE_DEVICE=1)
fenceline_conformance(cuda)
fenceline_conformance(hsa)
if(TARGET hsa-on-double)
  add_test(NAME conformance.hsa_double COMMAND ${FENCELINE_ON_HSA_DOUBLE} $<TARGET_FILE:conformance-hsa>)
  set_tests_properties(conformance.hsa_double PROPERTIES TIMEOUT 900 RUN_SERIAL ON)
endif()
fenceline_conformance(hip)
fenceline_conformance(hip-nvidia)
# The layers of Vulkan 1.3.239 take a host's earlier, finished vkSignalSemaphore for a pending signal.
fenceline_conformance(vulkan FENCELINE_REQUIRE_DEVICE=1 FENCELINE_REQUIRE_NONCOHERENT=1
                      VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation:VK_LAYER_FENCELINE_noncoherent
                      "VK_ADD_LAYER_PATH=${PROJECT_BINARY_DIR}/tests/runners/vulkan/layer"
                      VK_LAYER_MESSAGE_ID_FILTER=VUID-VkSemaphoreSignalInfo-value-03259)
if(TARGET conformance-vulkan)
  add_dependencies(conformance-vulkan noncoherent_layer)
endif()
