#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace fenceline {

// A test as a file that people read: a member to a line, down to a location, a step, or a step of a kernel that has
// several.
std::string laid_out(const nlohmann::ordered_json& test);

}  // namespace fenceline
