#pragma once

#include <string>
#include <vector>

namespace fenceline {

// With which runners and reproducers compile the kernels of hip_dialect().
inline std::vector<std::string> amd_compiler_options(const std::string& architecture) {
  return {"--offload-arch=" + architecture, "-O3",
          // ROCm 5, 6 and 7 all load this version. A compiler's default is often newer than the installed runtime.
          "-mcode-object-version=4",
          // Or a plain load of one address goes through the scalar cache, which no fence in a kernel invalidates.
          "-mllvm", "-amdgpu-scalarize-global-loads=false"};
}

}  // namespace fenceline
