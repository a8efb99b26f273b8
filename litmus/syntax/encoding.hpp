#pragma once

#include <string>
#include <string_view>

namespace fenceline {

// The text of a file saved as UTF-8, UTF-16 or UTF-32, with or without a byte-order mark; line ends become "\n".
// Malformed input stays malformed, so that the JSON parser reports its place.
std::string as_utf8(std::string_view bytes);

}  // namespace fenceline
