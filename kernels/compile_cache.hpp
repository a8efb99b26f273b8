// Compiled kernels, kept on disk between runs.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace fenceline {

class CompileCache {
 public:
  // With an empty folder, or one that cannot be written, everything is compiled anew.
  explicit CompileCache(std::filesystem::path folder = default_folder()) : folder_(std::move(folder)) {}

  // $FENCELINE_CACHE, else fenceline/ in $XDG_CACHE_HOME or ~/.cache.
  static std::filesystem::path default_folder();

  // `toolchain` names all else that decides the binary: compiler, version, architecture and options.
  [[nodiscard]] std::string get(const std::string& toolchain, const std::string& source,
                                const std::function<std::string()>& compile) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace fenceline
