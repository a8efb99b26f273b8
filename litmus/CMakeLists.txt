file(GLOB data_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" contracts/*.json suites/*/*.json)
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}" "-DFILES=${data_files}" "-DOUTPUT=${embedded}" -P
          "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake ${data_files}
  COMMENT "Embedding the contracts and the suites"
  VERBATIM)

fenceline_library(
  litmus
  SOURCES "${embedded}"
          condition.cpp
          observation_json.cpp
          sha256.cpp
          sites.cpp
          statistics.cpp
          suites.cpp
          test.cpp
          text.cpp
          vocabulary.cpp
          edits/controls.cpp
          edits/edit.cpp
          edits/hitting_set.cpp
          edits/intent.cpp
          edits/repair.cpp
          edits/strength.cpp
          edits/strengthen.cpp
          edits/strengthen_accesses.cpp
          edits/strengthen_queues.cpp
          edits/strengthen_waits.cpp
          import/dialects.cpp
          import/import.cpp
          import/instructions.cpp
          import/listing.cpp
          import/outcome.cpp
          import/scanner.cpp
          lifecycle/contract.cpp
          lifecycle/describe.cpp
          lifecycle/read.cpp
          lifecycle/write.cpp
          lowering/counted.cpp
          lowering/cpu.cpp
          lowering/describe.cpp
          lowering/draft.cpp
          lowering/hsa.cpp
          lowering/lower.cpp
          lowering/settled.cpp
          lowering/streams.cpp
          lowering/threads.cpp
          lowering/vulkan.cpp
          oracle/acyclicity.cpp
          oracle/availability.cpp
          oracle/build_calls.cpp
          oracle/build_hsa.cpp
          oracle/build_streams.cpp
          oracle/build_threads.cpp
          oracle/build_vulkan.cpp
          oracle/builder.cpp
          oracle/checks.cpp
          oracle/coherence.cpp
          oracle/execution.cpp
          oracle/expression.cpp
          oracle/gaps.cpp
          oracle/judgement.cpp
          oracle/links.cpp
          oracle/memory_kinds.cpp
          oracle/noncoherent.cpp
          oracle/order.cpp
          oracle/outcome.cpp
          oracle/progress.cpp
          oracle/races.cpp
          oracle/read_rules.cpp
          oracle/reasons.cpp
          oracle/rounds.cpp
          oracle/rules.cpp
          oracle/search.cpp
          oracle/seq_cst.cpp
          oracle/serial_writes.cpp
          oracle/write_order.cpp
          rules/claims.cpp
          rules/contents.cpp
          rules/flow.cpp
          rules/rules.cpp
          rules/schedule.cpp
          rules/waits.cpp
          syntax/axes.cpp
          syntax/document.cpp
          syntax/encoding.cpp
          syntax/field.cpp
          syntax/grammar.cpp
          syntax/read_case.cpp
          syntax/read_condition.cpp
          syntax/read_options.cpp
          syntax/read_steps.cpp
          syntax/write_test.cpp
  LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto)
