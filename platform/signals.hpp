#pragma once

namespace fenceline {

// From now on Ctrl-C, SIGTERM and a lost terminal only set interrupted(), and a closed pipe only fails the write.
void catch_interrupts();

bool interrupted();

// Readable once interrupted(), so that a wait cannot miss the signal. Negative before catch_interrupts().
int interrupt_descriptor();

}  // namespace fenceline
