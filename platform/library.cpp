#include "platform/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <string_view>

namespace fenceline {

Library::Library(const std::vector<std::string>& names, const std::string& advice) {
  std::string complaint = fmt::format("{} was not found", names.front());
  for (const std::string& name : names) {
    handle_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    // A library that is there and will not load says more than one that is absent.
    const std::string_view error = ::dlerror();
    if (!error.starts_with(name + ": cannot open shared object file")) complaint = error;
  }
  throw Unavailable(fmt::format("{}; {}", complaint, advice));
}

void* Library::find(const char* symbol) const { return ::dlsym(handle_, symbol); }

std::filesystem::path Library::file_of(const char* symbol) const {
  Dl_info info{};
  void* address = find(symbol);
  if (address == nullptr || ::dladdr(address, &info) == 0 || info.dli_fname == nullptr) return {};
  return info.dli_fname;
}

}  // namespace fenceline
