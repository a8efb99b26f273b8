#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fenceline {

// Why the text does not match the JSON Schema (draft 7) in the file; nothing if it does. Throws if either is not JSON.
std::vector<std::string> schema_errors(const std::filesystem::path& schema_file, std::string_view json_text);

}  // namespace fenceline
