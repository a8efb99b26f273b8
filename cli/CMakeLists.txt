find_package(CLI11 2.1 REQUIRED)

# Runs at every build, but touches tool.cpp only when the commit has changed.
add_custom_target(fenceline_tool_source
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}" "-DVERSION=${PROJECT_VERSION}"
          "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/tool.cpp" -P "${CMAKE_CURRENT_SOURCE_DIR}/write_tool.cmake"
  BYPRODUCTS tool.cpp
  COMMENT "Looking up the commit"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
fenceline_uses(cli libraries campaign/bench campaign/hunting reports/compare)
add_library(fenceline_cli OBJECT ${sources})
target_link_libraries(fenceline_cli PUBLIC fenceline_options fmt::fmt ${libraries} CLI11::CLI11)
# Its code runs once, and CLI11 takes a minute to optimise.
target_compile_options(fenceline_cli PRIVATE -O0)

# Of an inline function, the linker keeps the first copy that it meets. So the unoptimised objects come last: with their
# copies of std::string and the like, loading tests and writing a report would take three times as long.
fenceline_objects_below(cli objects)
fenceline_program(fenceline SOURCES "${CMAKE_CURRENT_BINARY_DIR}/tool.cpp" ${objects} $<TARGET_OBJECTS:fenceline_cli>
                  LINKS ${libraries})
add_dependencies(fenceline fenceline_tool_source)
# Where scripts/package puts the shared libraries that it needs. Unlike a RUNPATH, an RPATH serves theirs too.
set_target_properties(fenceline PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/fenceline/bundled")
target_link_options(fenceline PRIVATE LINKER:--disable-new-dtags)
