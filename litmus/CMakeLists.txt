file(GLOB data_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" suites/*/*.json)
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}" "-DFILES=${data_files}" "-DOUTPUT=${embedded}" -P
          "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake ${data_files}
  COMMENT "Embedding the suites"
  VERBATIM)

fenceline_library(
  litmus
  SOURCES "${embedded}"
          condition.cpp
          observation_json.cpp
          sha256.cpp
          sites.cpp
          suites.cpp
          test.cpp
          text.cpp
          vocabulary.cpp
          lowering/counted.cpp
          lowering/cpu.cpp
          lowering/describe.cpp
          lowering/draft.cpp
          lowering/hsa.cpp
          lowering/lower.cpp
          lowering/settled.cpp
          lowering/streams.cpp
          lowering/vulkan.cpp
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
