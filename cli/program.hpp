// What is the same for every command: how the process is set up, and how errors become an exit status.
#pragma once

#include <functional>

#include "cli/commands.hpp"

namespace fenceline::cli {

Exit run_program(const std::function<Exit()>& command);

}  // namespace fenceline::cli
