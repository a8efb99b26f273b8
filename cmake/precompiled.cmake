# Gives every target that uses fmt or GoogleTest a precompiled cmake/precompiled.hpp.
#
# With target_precompile_headers, clang-tidy would be handed GCC's file, and ccache would hash that file, which differs
# from one build to the next. Here only GCC finds it, on the include path; the others read the header.

option(FENCELINE_PRECOMPILE "Precompile common headers; ccache's hits do not depend on it" ON)

set(header "${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp")

# Makes the target precompile_KIND, and returns the options that use it.
function(fenceline_precompiled kind result)
  set(folder "${PROJECT_BINARY_DIR}/precompiled/${kind}")
  set(output "${folder}/precompiled.hpp.gch")
  if(FENCELINE_SANITIZE)
    set(${result} "SHELL:-Xclang -include-pch -Xclang \"${output}\"" PARENT_SCOPE)
  else()
    set(${result} "-I${folder}" "-I${PROJECT_SOURCE_DIR}/cmake" "SHELL:-include precompiled.hpp" -fpch-deps PARENT_SCOPE)
  endif()
  if(TARGET precompile_${kind})
    return()
  endif()
  add_custom_target(precompile_${kind})
  file(MAKE_DIRECTORY "${folder}")
  if(NOT FENCELINE_PRECOMPILE AND NOT FENCELINE_SANITIZE)
    file(REMOVE "${output}")
    return()
  endif()

  add_library(headers_${kind} OBJECT EXCLUDE_FROM_ALL "${header}")
  set_target_properties(headers_${kind} PROPERTIES CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(headers_${kind} PRIVATE fenceline_options fmt::fmt)
  target_compile_options(headers_${kind} PRIVATE ${options_${kind}})
  if(FENCELINE_SANITIZE)
    target_compile_options(headers_${kind} PRIVATE -fpch-instantiate-templates)
    target_link_libraries(headers_${kind} PRIVATE nlohmann_json::nlohmann_json)
  endif()
  if(kind STREQUAL "tests")
    find_package(GTest REQUIRED)
    target_link_libraries(headers_${kind} PRIVATE GTest::gmock)
    target_compile_definitions(headers_${kind} PRIVATE FENCELINE_WITH_GMOCK)
  endif()
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink "$<TARGET_OBJECTS:headers_${kind}>" "${output}"
    DEPENDS headers_${kind} "$<TARGET_OBJECTS:headers_${kind}>" COMMENT "Precompiled the headers for ${kind}" VERBATIM)
  target_sources(precompile_${kind} PRIVATE "${output}")
endfunction()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT FENCELINE_SANITIZE)
  return()
endif()
set_source_files_properties("${header}" PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-x;c++-header")
set(options_tests -O0)

fenceline_list_targets(targets "${PROJECT_SOURCE_DIR}")
foreach(target IN LISTS targets)
  get_target_property(links ${target} LINK_LIBRARIES)
  if(target IN_LIST searching_targets)
    continue()  # too few have their options
  elseif(links MATCHES "GTest::")
    set(kind tests)
  elseif(target IN_LIST fuzzed_targets)
    set(kind parsers)
  elseif("fmt::fmt" IN_LIST links)
    set(kind programs)
  else()
    continue()
  endif()
  fenceline_precompiled(${kind} options)
  # GCC passes over a header that was compiled with other options or macros.
  target_compile_options(${target} PRIVATE -fPIC ${options})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(kind STREQUAL "tests")
    target_compile_definitions(${target} PRIVATE FENCELINE_WITH_GMOCK)
  endif()
  add_dependencies(${target} precompile_${kind})
endforeach()
