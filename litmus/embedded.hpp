// Data files that the build puts into the program, so that it needs none at run time.
#pragma once

#include <span>
#include <string_view>

namespace fenceline {

struct EmbeddedFile {
  std::string_view path;  // under litmus/: "suites/publication/last-block.json"
  std::string_view bytes;
};

// Sorted by path. embed.cmake writes the definition.
std::span<const EmbeddedFile> embedded_files();

}  // namespace fenceline
