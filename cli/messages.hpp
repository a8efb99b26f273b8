// What the commands say on standard error.
#pragma once

#include <string_view>

#include "cli/commands.hpp"

namespace fenceline::cli {

void say_error(std::string_view message);
void say_note(std::string_view message);

Exit say_nothing_matched();

}  // namespace fenceline::cli
