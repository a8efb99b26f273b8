#include "platform/descriptor.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace fenceline {

void FileDescriptor::close() {
  if (is_open()) ::close(std::exchange(number_, -1));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

int or_throw(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace fenceline
