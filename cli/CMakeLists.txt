find_package(CLI11 2.1 REQUIRED)

# Runs at every build, but touches tool.cpp only when the commit has changed.
add_custom_target(fenceline_tool_source
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}" "-DVERSION=${PROJECT_VERSION}"
          "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/tool.cpp" -P "${CMAKE_CURRENT_SOURCE_DIR}/write_tool.cmake"
  BYPRODUCTS tool.cpp
  COMMENT "Looking up the commit"
  VERBATIM)

fenceline_program(fenceline
  SOURCES
    bench.cpp
    check.cpp
    compare.cpp
    devices.cpp
    emit.cpp
    explain.cpp
    import.cpp
    inputs.cpp
    main.cpp
    manual.cpp
    messages.cpp
    report.cpp
    outputs.cpp
    program.cpp
    reduce.cpp
    run.cpp
    values.cpp
    "${CMAKE_CURRENT_BINARY_DIR}/tool.cpp"
  LINKS fenceline_campaign fenceline_reproducers fenceline_views CLI11::CLI11)
add_dependencies(fenceline fenceline_tool_source)
# These run once, and CLI11 takes a minute to optimise.
set_source_files_properties(main.cpp compare.cpp manual.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
