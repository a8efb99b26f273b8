// Executables. A code object is a real one, followed by its kernel as a library for the host: see the script `clang`.
#include "tests/runners/hsa/double/loader.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/runners/hsa/double/machine.hpp"

namespace fenceline::hsa_double {
namespace {

constexpr unsigned code_object_v4 = 2;  // as EI_ABIVERSION has it; the newest that ROCm 5.2 loads
constexpr unsigned gfx1201 = 0x4e;      // EF_AMDGPU_MACH

struct Executable {
  std::vector<Kernel> kernels;
  bool frozen = false;
};

// The handle of a symbol, and of its kernel's object, is the executable's with the kernel's index in these bits.
constexpr unsigned index_shift = 32;

struct Loader {
  std::mutex mutex;
  std::uint64_t last_handle = 0xe8ec0000;
  std::map<std::uint64_t, std::string_view> readers;
  std::map<std::uint64_t, Executable> executables;
  std::map<std::string, KernelEntry*, std::less<>> libraries;

  Executable& executable(std::uint64_t handle) {
    require(executables.contains(handle), "no such executable");
    return executables.at(handle);
  }

  std::pair<const Kernel&, bool> kernel_and_whether_frozen(std::uint64_t handle) {
    const auto found = executables.find(static_cast<std::uint32_t>(handle));
    require(found != executables.end() && handle >> index_shift < found->second.kernels.size(),
            "unknown kernel object");
    return {found->second.kernels[handle >> index_shift], found->second.frozen};
  }
};

template <typename Body>
hsa_status_t with_loader(const Body& body) {
  return answer([&] {
    const std::scoped_lock lock(the<Loader>().mutex);
    body(the<Loader>());
  });
}

template <typename Value>
Value read(std::string_view file, std::uint64_t offset) {
  require(offset + sizeof(Value) <= file.size(), "the code object is cut short");
  Value value;
  std::memcpy(&value, file.data() + offset, sizeof(Value));
  return value;
}

std::vector<Kernel> read_kernels(std::string_view file, const Elf64_Ehdr& header) {
  const auto section = [&](std::size_t i) { return read<Elf64_Shdr>(file, header.e_shoff + i * header.e_shentsize); };
  std::map<std::string, std::string_view> symbols;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    for (std::size_t at = 0; table.sh_type == SHT_DYNSYM && at < table.sh_size; at += table.sh_entsize) {
      const auto symbol = read<Elf64_Sym>(file, table.sh_offset + at);
      const Elf64_Shdr home = section(symbol.st_shndx);
      if (home.sh_type != SHT_PROGBITS) continue;
      symbols[&file.at(section(table.sh_link).sh_offset + symbol.st_name)] =
          file.substr(home.sh_offset + symbol.st_value - home.sh_addr, symbol.st_size);
    }
  }
  std::vector<Kernel> kernels;
  for (const auto& [name, bytes] : symbols) {
    if (!name.ends_with(".kd")) continue;
    const auto sizes = read<std::array<std::uint32_t, 3>>(bytes, 0);
    kernels.push_back({.symbol = name,
                       .group_bytes = sizes[0],
                       .private_bytes = sizes[1],
                       .kernarg_bytes = sizes[2],
                       .code_hash = std::hash<std::string_view>{}(symbols.at(name.substr(0, name.size() - 3)))});
  }
  require(!kernels.empty(), "the code object has no kernel descriptor");
  return kernels;
}

// Its descriptor stays open: the dynamic loader would take a library with a reused number for the earlier one.
KernelEntry* open_library(std::string_view library) {
  const int descriptor = ::memfd_create("kernel", MFD_CLOEXEC);
  require(std::cmp_equal(::write(descriptor, library.data(), library.size()), library.size()), "cannot write a kernel");
  void* handle = ::dlopen(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Rejection(::dlerror());
  return reinterpret_cast<KernelEntry*>(::dlsym(handle, kernel_entry_name));
}

std::vector<Kernel> load(std::string_view file, Loader& loader) {
  const auto header = read<Elf64_Ehdr>(file, 0);
  require(file.starts_with(ELFMAG) && header.e_machine == EM_AMDGPU && header.e_type == ET_DYN, "not a code object");
  require(header.e_ident[EI_ABIVERSION] == code_object_v4, "the code object is not of version 4");
  require((header.e_flags & 0xffU) == gfx1201, "the code object is for another GPU");
  std::vector<Kernel> kernels = read_kernels(file, header);
  if (call_log() != nullptr) return kernels;
  const std::string library(file.substr(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize));
  require(!library.empty(), "the double runs only what its own `clang` compiled; set FENCELINE_AMD_CLANG");
  if (!loader.libraries.contains(library)) loader.libraries.emplace(library, open_library(library));
  kernels.front().entry = loader.libraries.at(library);
  return kernels;
}

}  // namespace

Kernel kernel_of(std::uint64_t kernel_object) {
  auto& loader = the<Loader>();
  const std::scoped_lock lock(loader.mutex);
  const auto [kernel, frozen] = loader.kernel_and_whether_frozen(kernel_object);
  require(frozen, "unknown kernel object");
  return kernel;
}

}  // namespace fenceline::hsa_double

using namespace fenceline::hsa_double;

hsa_status_t hsa_code_object_reader_create_from_memory(const void* code_object, std::size_t size,
                                                       hsa_code_object_reader_t* code_object_reader) {
  return with_loader([&](Loader& loader) {
    loader.readers[++loader.last_handle] = {static_cast<const char*>(code_object), size};
    code_object_reader->handle = loader.last_handle;
  });
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t code_object_reader) {
  return with_loader(
      [&](Loader& loader) { require(loader.readers.erase(code_object_reader.handle) == 1, "no reader"); });
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t /*profile*/,
                                       hsa_default_float_rounding_mode_t default_float_rounding_mode,
                                       const char* /*options*/, hsa_executable_t* executable) {
  return with_loader([&](Loader& loader) {
    require(default_float_rounding_mode != HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "no rounding mode");
    loader.executables[++loader.last_handle];
    executable->handle = loader.last_handle;
  });
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
  return with_loader(
      [&](Loader& loader) { require(loader.executables.erase(executable.handle) == 1, "no executable"); });
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader, const char* /*options*/,
                                                   hsa_loaded_code_object_t* /*loaded_code_object*/) {
  return with_loader([&](Loader& loader) {
    Executable& into = loader.executable(executable.handle);
    require(!into.frozen && agent.handle == gpu_agent.handle && loader.readers.contains(code_object_reader.handle),
            "loading needs an executable that is not frozen, the GPU and a reader");
    into.kernels = load(loader.readers.at(code_object_reader.handle), loader);
  });
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char* /*options*/) {
  return with_loader([&](Loader& loader) { loader.executable(executable.handle).frozen = true; });
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char* symbol_name,
                                               const hsa_agent_t* agent, hsa_executable_symbol_t* symbol) {
  return with_loader([&](Loader& loader) {
    const std::vector<Kernel>& kernels = loader.executable(executable.handle).kernels;
    const auto found = std::ranges::find(kernels, symbol_name, &Kernel::symbol);
    require(agent != nullptr && found != kernels.end(), "no such symbol");
    symbol->handle = executable.handle | static_cast<std::uint64_t>(found - kernels.begin()) << index_shift;
  });
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void* value) {
  return with_loader([&](Loader& loader) {
    const auto [kernel, frozen] = loader.kernel_and_whether_frozen(executable_symbol.handle);
    switch (attribute) {
      case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        return put(value, frozen ? executable_symbol.handle : 0);
      case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
        return put(value, kernel.group_bytes);
      case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
        return put(value, kernel.private_bytes);
      case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
        return put(value, kernel.kernarg_bytes);
      default:
        throw Rejection("the double does not know that attribute of a symbol");
    }
  });
}
