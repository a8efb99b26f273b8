#include "runners/engines/queues/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fenceline {
namespace {

constexpr std::uint64_t mib = std::uint64_t{1} << 20;
constexpr std::uint64_t page = 4096;
// No cache line, and no atom of non-coherent memory, is larger: so two locations never share one.
constexpr std::uint64_t line = 256;

// Each holds 256 rounds of 1 MiB. On a software device all memory is the process's own, and rounds are slow anyway.
constexpr std::uint64_t host_allowance = 288 * mib;
constexpr std::uint64_t device_allowance = 544 * mib;
constexpr std::uint64_t software_allowance = 32 * mib;
constexpr std::uint64_t managed_allowance = 8 * mib;
// Asking for more managed memory than is free can hang a GPU.
constexpr std::uint64_t managed_limit = 256 * mib;

constexpr std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

std::uint64_t widest_stride(const Storage& storage) {
  return storage.is_payload ? round_up(storage.bytes, line) : max_cell_stride;
}

bool follows_another(const Storage& storage) { return storage.line && storage.line->offset != 0; }

}  // namespace

std::uint32_t slots_that_fit(const Plan& plan, bool software, const Traits& traits) {
  std::uint64_t host = 1;
  std::uint64_t device = 1;
  std::uint64_t managed = 1;
  for (const Storage& storage : plan.memory) {
    (storage.kind == MemoryKind::device ? device : host) += widest_stride(storage);
    if (storage.kind == MemoryKind::managed) managed += widest_stride(storage);
  }
  if (managed > managed_limit && !software) throw Unsupported("a case may use at most 256 MiB of managed memory");
  if (device > traits.free_bytes && !plan.has_peers) {
    throw Unsupported(fmt::format("one round needs {} MiB of device memory, and {} MiB are free", (device - 1) / mib,
                                  traits.free_bytes / mib));
  }
  // The other half is left to the driver, and to whoever shares the GPU.
  const std::uint64_t on_device = std::min(device_allowance, traits.free_bytes / 2);
  const std::uint64_t slots = software
                                  ? software_allowance / (host + device)
                                  : std::min({host_allowance / host, on_device / device, managed_allowance / managed});
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(slots, 1, slots_within_watchdog(plan, traits)));
}

Layout::Layout(const Plan& plan, DeviceContext& device_context, std::uint32_t slots)
    : plan_(plan), traits_(device_context.device().traits()), slots_(slots), copies_(plan.memory.size()) {
  const auto entry_words = static_cast<std::uint32_t>(plan.entries.size() * entry::words);
  const std::uint64_t entry_stride = round_up(std::uint64_t{entry_words} * 4, line);
  const std::uint32_t gpus = gpu_count(plan);
  std::map<Allocation, std::uint64_t> bytes;
  for (std::uint32_t gpu = 0; gpu < gpus; ++gpu)
    bytes[{MemoryKind::device, gpu}] = page + round_up(entry_stride * slots, page);
  std::vector<Allocation> allocations;
  for (const Storage& storage : plan.memory) {
    const Allocation& allocation = allocations.emplace_back(allocation_of(plan, allocations.size()));
    if (storage.is_counted() || storage.is_block || has_own_allocation(storage) || follows_another(storage)) {
      starts_.emplace_back();
      continue;
    }
    starts_.push_back({.offset = bytes[allocation]});
    bytes[allocation] += round_up(widest_stride(storage) * slots + max_placement_offset, page);
  }

  const std::map<Allocation, Buffer*> buffers = device_context.begin_case(bytes);
  for (std::uint32_t gpu = 0; gpu < gpus; ++gpu) {
    const Address start{.buffer = buffers.at({MemoryKind::device, gpu})};
    bookkeeping_.push_back({.control = {.slots = {start}, .words = control::words},
                            .entries = spaced(start.plus(page), entry_stride, entry_words)});
  }
  for (std::size_t location = 0; location < plan.memory.size(); ++location) {
    const Storage& storage = plan.memory[location];
    RoundCopies& copies = copies_[location];
    copies.words = static_cast<std::uint32_t>(storage.bytes / 4);
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      if (storage.is_counted()) {
        const auto writes = static_cast<std::uint32_t>(storage.counted_values.size() - 1);
        copies.slots.push_back({.signal = &device_context.signal(writes)});
      } else if (storage.is_block) {
        copies.slots.push_back({.buffer = &blocks_.emplace_back()});
      } else if (has_own_allocation(storage)) {
        copies.slots.push_back(
            {.buffer = signal_buffers_.emplace_back(device_context.allocate(allocations[location], 8)).get()});
      }
    }
    if (copies.slots.empty() && !follows_another(storage)) starts_[location].buffer = buffers.at(allocations[location]);
  }
  place({});
}

void Layout::place(const Tuning& tuning) {
  for (std::size_t location = 0; location < plan_.memory.size(); ++location) {
    const Storage& storage = plan_.memory[location];
    const Address& start = starts_[location];
    if (follows_another(storage)) {
      copies_[location].slots = copies_[storage.line->first].slots;
      for (Address& slot : copies_[location].slots) slot = slot.plus(storage.line->offset);
    }
    if (start.buffer == nullptr) continue;
    const std::uint32_t words = copies_[location].words;
    const std::uint64_t cell_stride =
        storage.kind == MemoryKind::host_noncoherent ? round_up(tuning.cell_stride, line) : tuning.cell_stride;
    copies_[location] = storage.is_payload ? spaced(start.plus(tuning.payload_offset), widest_stride(storage), words)
                                           : spaced(start.plus(tuning.cell_offset), cell_stride, words);
  }
}

RoundCopies Layout::words_around(std::size_t cell) const {
  RoundCopies copies = copies_[cell];
  if (copies.words > 0) return copies;
  copies.words = 1;
  for (Address& slot : copies.slots) slot.offset -= slot.offset % 4;
  return copies;
}

bool Layout::has_own_allocation(const Storage& storage) const {
  return storage.kind == MemoryKind::signal && traits_.signals_stand_alone;
}

RoundCopies Layout::spaced(Address first, std::uint64_t stride, std::uint32_t words) const {
  RoundCopies copies{.words = words};
  for (std::uint32_t slot = 0; slot < slots_; ++slot) copies.slots.push_back(first.plus(slot * stride));
  return copies;
}

}  // namespace fenceline
