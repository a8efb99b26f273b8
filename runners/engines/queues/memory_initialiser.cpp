#include "runners/engines/queues/memory_initialiser.hpp"

#include <algorithm>

#include "kernels/instance_shape.hpp"
#include "runners/common/limits.hpp"
#include "runners/common/plan_steps.hpp"

namespace fenceline {
namespace {

// The two words after each copy of a cell, which an indirect dispatch reads as its grid's height and depth.
RoundCopies other_dimensions(RoundCopies cell) {
  for (Address& slot : cell.slots) slot = slot.plus(4);
  cell.words = 2;
  return cell;
}

}  // namespace

MemoryInitialiser::MemoryInitialiser(DeviceContext& device_context, const Batch& batch)
    : device_context_(device_context), batch_(batch), is_touched_(batch.plan.memory.size()) {
  for (const Phase& phase : batch.plan.phases) {
    for (const PlannedStep* step : all_steps(batch.plan, phase)) {
      for (const std::size_t location : {step->location, step->source}) {
        if (location != no_index && !batch.plan.memory[location].is_block) is_touched_[location] = true;
      }
    }
  }
  if (device_context.device().dialect() == nullptr) return;
  for (const Kernel& kernel : batch.plan.kernels) {
    const KernelInterface interface = interface_of(batch.plan, kernel);
    uses_control_ |= interface.uses_control;
    uses_entries_ |= interface.uses_entries;
    spinning_steps_ = std::max(spinning_steps_, interface.spinning_steps);
  }
}

void MemoryInitialiser::poison_new_payloads() {
  if (batch_.depth <= poisoned_slots_ && batch_.tuning.payload_offset == poisoned_offset_) return;
  poisoned_slots_ = batch_.depth;
  poisoned_offset_ = batch_.tuning.payload_offset;
  const bool device_is_faster = !device_context_.device().info().software;
  for (std::size_t location = 0; location < batch_.plan.memory.size(); ++location) {
    const Storage& storage = batch_.plan.memory[location];
    if (!storage.is_payload || storage.rearmed || !is_touched_[location]) continue;
    const bool by_device = device_is_faster && storage.kind == MemoryKind::host;
    device_context_.write(batch_.layout.copies(location), batch_.depth, batch_.ramp(storage.initial), by_device);
  }
  device_context_.finish_writes();
}

void MemoryInitialiser::arm() {
  // A kernel that is slowed reads the clock's rate there.
  const bool uses_control =
      uses_control_ || (batch_.tuning.widening.is_any() && device_context_.device().dialect() != nullptr);
  if (uses_control && !control_is_set_) {
    for (const auto& [word, value] : control_words(batch_.plan, spinning_steps_, device_context_.device().traits()))
      set_control(word, value);
    control_is_set_ = true;
  }
  if (uses_control_) set_control(control::epoch, batch_.epoch);
  for (const Layout::Bookkeeping& gpu : batch_.layout.bookkeeping()) {
    if (uses_entries_) device_context_.write(gpu.entries, batch_.depth, {});
  }
  // The device's share first, so that it runs while the host does its own.
  for (const bool on_device : {true, false}) {
    for (std::size_t location = 0; location < batch_.plan.memory.size(); ++location) {
      if ((batch_.plan.memory[location].kind == MemoryKind::device) == on_device) arm_location(location);
    }
  }
  device_context_.finish_writes();
}

void MemoryInitialiser::set_control(std::uint32_t word, std::uint32_t value) {
  for (const Layout::Bookkeeping& gpu : batch_.layout.bookkeeping()) {
    const Address address = gpu.control.slots.front().plus(std::uint64_t{word} * 4);
    device_context_.write({.slots = {address}, .words = 1}, 1, {.base = value});
  }
}

void MemoryInitialiser::arm_location(std::size_t location) {
  const Storage& storage = batch_.plan.memory[location];
  const RoundCopies& copies = batch_.layout.copies(location);
  for (std::uint32_t slot = 0; storage.kind == MemoryKind::host_noncoherent && slot < batch_.depth; ++slot) {
    copies.slots[slot].buffer->empty_host_cache(copies.slots[slot].offset, storage.bytes);
  }
  if (storage.is_payload) {
    if (storage.rearmed && is_touched_[location])
      device_context_.write(copies, batch_.depth, batch_.ramp(storage.initial));
  } else if (storage.is_counted()) {
    for (std::uint32_t slot = 0; slot < batch_.depth; ++slot) copies.slots[slot].signal->rearm();
  } else if (!batch_.plan.reuse.memory || batch_.epoch == 1) {
    // Never by the device where the host can: a device's write to the flag has been seen to hide the fault.
    if (storage.line && storage.bytes < 4) {
      const auto word = static_cast<std::uint32_t>(storage.line->offset / 4);
      device_context_.write(batch_.layout.words_around(location), batch_.depth,
                            {.base = first_words_of_line(batch_.plan, storage.line->first).at(word)});
      return;
    }
    device_context_.write(copies, batch_.depth, cell_ramp(storage.init));
    if (storage.is_grid) device_context_.write(other_dimensions(copies), batch_.depth, {.base = 1});
  }
}

}  // namespace fenceline
