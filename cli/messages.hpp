// What the commands say on standard error.
#pragma once

#include <string_view>

#include "cli/commands.hpp"

namespace fenceline::cli {

void say_error(std::string_view message);
void say_note(std::string_view message);

Exit say_nothing_matched();

// "cannot write to standard output: No space left on device"
std::string cannot_print();

// The status of a command that came to `exit`, and could not write all its output. A finding or an interrupt comes
// first.
Exit with_failed_write(Exit exit);

}  // namespace fenceline::cli
