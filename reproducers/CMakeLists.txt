file(GLOB texts CONFIGURE_DEPENDS texts/*.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${texts})
set(choices "")
foreach(text IN LISTS texts)
  get_filename_component(name "${text}" NAME_WE)
  file(READ "${text}" content)
  string(APPEND choices "  if (name == \"${name}\") return R\"text(${content})text\";\n")
endforeach()
file(CONFIGURE OUTPUT texts.cpp CONTENT [[#include "reproducers/texts.hpp"

#include <stdexcept>

std::string_view fenceline::reproducers::reproducer_text(std::string_view name) {
@choices@  throw std::logic_error("there is no such text");
}
]] @ONLY)

fenceline_library(
  reproducers
  SOURCES "${CMAKE_CURRENT_BINARY_DIR}/texts.cpp"
          agent_writer.cpp
          api_writer.cpp
          cuda_calls.cpp
          hip_calls.cpp
          hsa_writer.cpp
          reproducer.cpp
          rounds.cpp
          stream_writer.cpp
          vulkan_writer.cpp
  LINKS fenceline_kernels)
