// A real device with a planted fault: after the first batch, the steps that write a payload do nothing.
#pragma once

#include <memory>

#include "runners/harness/backend.hpp"

namespace fenceline {

std::unique_ptr<Device> with_idle_producer(std::unique_ptr<Device> device);

}  // namespace fenceline
