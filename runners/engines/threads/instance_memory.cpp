#include "runners/engines/threads/instance_memory.hpp"

#include <algorithm>
#include <map>

#include "runners/common/host_atomics.hpp"
#include "runners/common/limits.hpp"
#include "runners/common/payload_words.hpp"

namespace fenceline {
namespace {

constexpr std::uint64_t page = 4096;
// The bins, and room for one outcome that has no bin, of as many parts as `exists` can name.
constexpr std::uint32_t histogram_room = OutcomeCode::most_bins + 2048;

std::uint64_t unit_of(const Storage& storage) {
  if (storage.line) return line_stride_bytes;
  return storage.is_payload ? std::uint64_t{payload_stride_words(storage)} * 4 : storage.bytes;
}

Rows cell_rows(const Storage& cell, std::uint64_t count) {
  const auto words = static_cast<std::uint32_t>(cell.bytes / 4);
  return {.words = words, .slots = static_cast<std::uint32_t>(count), .stride_words = words};
}

}  // namespace

InstanceMemory::InstanceMemory(DeviceContext& device_context, const Plan& plan, const InstanceShape& shape,
                               const Capacity& capacity)
    : device_context_(device_context),
      plan_(plan),
      shape_(shape),
      capacity_(capacity),
      regions_(plan.memory.size()),
      bookkeeping_(gpu_count(plan)) {
  std::map<Allocation, std::uint64_t> bytes;
  std::vector<std::pair<Allocation, Address*>> claims;
  const auto claim = [&](Address& address, const Allocation& allocation, std::uint64_t size) {
    address.offset = bytes[allocation];
    bytes[allocation] += (size / page + 1) * page;
    claims.emplace_back(allocation, &address);
  };
  for (std::size_t location = 0; location < plan.memory.size(); ++location) {
    const Storage& storage = plan.memory[location];
    if (storage.line && storage.line->first != location) continue;
    claim(regions_[location], allocation_of(plan, location),
          unit_of(storage) * (storage.is_payload || storage.line ? capacity.instances : capacity.cells) +
              most_offset_bytes);
  }
  for (std::uint32_t gpu = 0; gpu < bookkeeping_.size() && capacity.mode != ExecutionMode::cpu; ++gpu) {
    const Allocation on_device{MemoryKind::device, gpu};
    claim(bookkeeping_[gpu].results, on_device, std::uint64_t{shape.rows} * capacity.instances * 4);
    if (gpu == 0) claim(bins_, on_device, std::uint64_t{histogram_room} * 4);
    claim(bookkeeping_[gpu].scratch, on_device, (std::uint64_t{scratch_words} + capacity.leading_store_words) * 4);
    claim(bookkeeping_[gpu].control, on_device, std::uint64_t{control::words} * 4);
  }
  if (capacity.mode == ExecutionMode::resident) claim(pace_, {MemoryKind::host}, 4);
  if (plan.has_peers) claim(start_, {MemoryKind::host}, 4);
  const std::map<Allocation, Buffer*> buffers = device_context.begin_case(bytes);
  for (const auto& [allocation, address] : claims) address->buffer = buffers.at(allocation);

  if (capacity.mode == ExecutionMode::cpu) return;
  write_rows(bins_, {.words = histogram_room}, {});
  for (const Bookkeeping& gpu : bookkeeping_) {
    write_rows(gpu.scratch, {.words = scratch_words}, {});
    if (shape.spinning_steps == 0) continue;
    for (const auto& [word, value] : control_words(plan, shape.spinning_steps, capacity.traits))
      write_rows(gpu.control.plus(std::uint64_t{word} * 4), {.words = 1}, {.base = value});
  }
}

void InstanceMemory::write_rows(const Address& first, Rows rows, const Ramp& ramp) {
  rows.address = first.device();
  device_context_.holder_of(first).write_by_device(rows, ramp);
}

void InstanceMemory::arrange(const InstanceTuning& tuning) {
  payloads_moved_ |= tuning.offset != tuning_.offset || tuning.arrangement.instances != tuning_.arrangement.instances;
  tuning_ = tuning;
}

Copies InstanceMemory::copies(std::size_t location) const {
  const auto cell = std::ranges::find(shape_.cells, location);
  const PlaceInLine place = plan_.memory[location].line.value_or(PlaceInLine{location, 0});
  return {.first = regions_[place.first].plus(place.first * tuning_.offset % most_offset_bytes + place.offset),
          .arrangement = &tuning_.arrangement,
          .nth_cell = cell == shape_.cells.end() ? no_index : static_cast<std::size_t>(cell - shape_.cells.begin()),
          .unit = unit_of(plan_.memory[location])};
}

InstanceAddresses InstanceMemory::addresses(std::uint32_t gpu) const {
  const Bookkeeping& own = bookkeeping_[gpu];
  InstanceAddresses addresses{.results = own.results.device(),
                              .control = own.control.device(),
                              .scratch = own.scratch.device(),
                              .pace = pace_.buffer == nullptr ? 0 : pace_.device(),
                              .bins = bins_.device()};
  if (plan_.has_peers) addresses.gpu = gpu;
  for (std::size_t location = 0; location < regions_.size(); ++location) {
    addresses.locations.push_back(copies(location).first.device());
  }
  return addresses;
}

void InstanceMemory::arm_line_by_device(std::size_t first, const Address& from, std::uint64_t count) {
  for (const auto& [word, value] : first_words_of_line(plan_, first)) {
    write_rows(from.plus(std::uint64_t{word} * 4),
               {.words = 1, .slots = static_cast<std::uint32_t>(count), .stride_words = line_stride_bytes / 4},
               {.base = value});
  }
}

void InstanceMemory::arm_all_cells_by_device() {
  for (std::size_t first = 0; first < plan_.memory.size(); ++first)
    arm_line_by_device(first, regions_[first], capacity_.instances + most_offset_bytes / line_stride_bytes);
  for (const std::size_t location : shape_.cells) {
    const Storage& cell = plan_.memory[location];
    write_rows(regions_[location], cell_rows(cell, capacity_.cells + most_offset_bytes / cell.bytes),
               cell_ramp(cell.init));
  }
}

void InstanceMemory::arm_cells(bool by_host) {
  const std::uint32_t instances = tuning_.arrangement.instances;
  for (std::size_t location = 0; location < plan_.memory.size(); ++location) {
    const Storage& storage = plan_.memory[location];
    if (!storage.line) continue;
    const Copies all = copies(location);
    if (!by_host || !all.first.is_mapped()) {
      arm_line_by_device(location, all.first, instances);
      continue;
    }
    for (std::uint32_t instance = 0; instance < instances && !storage.is_payload; ++instance)
      store_cell(all.of(instance), storage.bytes, storage.init, Order::plain);
  }
  for (const std::size_t location : shape_.cells) {
    const Storage& cell = plan_.memory[location];
    const Copies all = copies(location);
    all.first.buffer->empty_host_cache(all.first.offset, all.span() * cell.bytes);
    if (!by_host || !all.first.is_mapped()) {
      write_rows(all.first, cell_rows(cell, all.span()), cell_ramp(cell.init));
      continue;
    }
    // Scattering only permutes the copies, so they can be armed in the order of their addresses.
    const std::uint64_t bytes = all.span() * cell.bytes;
    for (std::uint64_t at = 0; at < bytes; at += bytes / instances) {
      store_cell(all.first.plus(at), cell.bytes, cell.init, Order::plain);
    }
    all.first.buffer->flush(all.first.offset, bytes);
  }
}

// An earlier launch's pattern is as stale as poison, so most payloads are armed only when they move.
void InstanceMemory::arm_payloads(std::uint32_t epoch, bool by_host) {
  const std::uint32_t instances = tuning_.arrangement.instances;
  for (std::size_t location = 0; location < plan_.memory.size(); ++location) {
    const Storage& payload = plan_.memory[location];
    if (!payload.is_payload) continue;
    const Copies all = copies(location);
    all.first.buffer->empty_host_cache(all.first.offset, all.unit * instances);
    if (!payload.rearmed && !payloads_moved_) continue;
    const Ramp ramp = ramp_of(payload.initial, epoch, plan_.origins);
    const auto words = static_cast<std::uint32_t>(payload.bytes / 4);
    if (!by_host || !all.first.is_mapped()) {
      write_rows(all.first, {.words = words, .slots = instances, .stride_words = payload_stride_words(payload)}, ramp);
      continue;
    }
    for (std::uint32_t instance = 0; instance < instances; ++instance) {
      write_words(all.of(instance).host<std::uint32_t>(), 0, words, ramp, instance);
    }
    all.first.buffer->flush(all.first.offset, all.unit * instances);
  }
  payloads_moved_ = false;
}

}  // namespace fenceline
