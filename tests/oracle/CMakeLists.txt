find_package(rapidcheck REQUIRED)
find_package(benchmark REQUIRED)

fenceline_library(matrix SOURCES matrix.cpp LINKS fenceline_judging)
target_compile_definitions(fenceline_matrix PUBLIC FENCELINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fenceline_matrix PRIVATE -O0)

fenceline_test(oracle PARALLEL
               SOURCES access_forms_test.cpp advice_test.cpp async_copies_test.cpp barrier_masks_test.cpp blocks_test.cpp
                       conditions_test.cpp contracts_test.cpp events_test.cpp grid_sync_test.cpp kernel_blocks_test.cpp
                       peers_test.cpp exceptions_test.cpp graph_nodes_test.cpp indirect_test.cpp inside_a_kernel_test.cpp
                       kernel_steps_test.cpp mbarrier_phases_test.cpp oracle_test.cpp properties_test.cpp ranges_test.cpp
                       scalar_128_test.cpp shared_objects_test.cpp threads_test.cpp vk_events_test.cpp weakest_fix_test.cpp
               LINKS fenceline_matrix fenceline_test_schema rapidcheck)
target_compile_definitions(oracle PRIVATE FENCELINE_OUTSIDE_FILES="${FENCELINE_OUTSIDE_FILES}")

if(FENCELINE_SANITIZE)
  return()
endif()

# cmake --build build --target contract-matrix
add_executable(write_matrix write_matrix.cpp)
target_link_libraries(write_matrix PRIVATE fenceline_matrix)
add_custom_target(contract-matrix COMMAND write_matrix COMMENT "Writing docs/contract-matrix.md" VERBATIM)

add_executable(oracle_benchmark oracle_benchmark.cpp)
target_link_libraries(oracle_benchmark PRIVATE fenceline_judging benchmark::benchmark_main)
set_target_properties(oracle_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test-bin")
