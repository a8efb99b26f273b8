#include "tests/lifecycle/double/machine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "tests/lifecycle/double/faults.hpp"
#include "tests/lifecycle/double/shared_object.hpp"

namespace fenceline::driver_double {
namespace {

using Task = std::function<void()>;

const FaultAtUnloading at_unloading;

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the double: %s\n", rule);
  std::abort();
}

class Queue {
 public:
  ~Queue() {
    add(nullptr);
    thread_.join();
  }

  void add(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_all();
  }

  void drain() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return tasks_.empty(); });
  }

 private:
  void work() {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [this] { return !tasks_.empty(); });
      const Task& task = tasks_.front();
      if (!task) return;
      lock.unlock();
      task();
      lock.lock();
      tasks_.pop_front();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::thread thread_{[this] { work(); }};
};

struct Context {
  std::map<void*, std::pair<Sort, std::size_t>> objects;
  std::map<void*, std::size_t> mappings;
  std::size_t device_bytes = 0;
  bool is_capturing = false;
  Task captured;
  std::atomic<bool> has_trapped = false;
  Queue queue;
};

Context* open = nullptr;  // outlives the library if nobody closes it, as its thread does
bool ever_trapped = false;
std::size_t lost_device_bytes = 0;

Context& context() {
  require(open != nullptr, "a call with no context");
  return *open;
}

void* checked(Sort sort, void* object) {
  const auto found = context().objects.find(object);
  require(found != context().objects.end() && found->second.first == sort, "a handle that is dead, or of another sort");
  return object;
}

// The arguments of the harness's two utility kernels, with one row.
struct Arm {
  std::uint32_t* rows;
  std::uint32_t workers, total, words, stride, base;
};
struct Gather {
  const std::uint32_t* rows;
  std::uint32_t* to;
  std::uint32_t workers, total;
};

template <typename Arguments>
Arguments copy_of(const void* arguments) {
  Arguments copy{};
  std::memcpy(&copy, arguments, sizeof(copy));
  return copy;
}

Task arm(const void* arguments) {
  return [a = copy_of<Arm>(arguments), is_lost = ever_trapped && has_fault("stale_after_trap")] {
    // An emulated GPU is about so slow: 8 MiB take ten seconds.
    if (has_fault("slow_device")) std::this_thread::sleep_for(std::chrono::microseconds(5) * a.total);
    if (!is_lost) std::fill_n(a.rows, a.total, a.base);
  };
}

Task gather(const void* arguments) {
  return [a = copy_of<Gather>(arguments)] { std::copy_n(a.rows, a.total, a.to); };
}

Task fault(const void* /*arguments*/) {
  ever_trapped = true;
  return [&trapped = context().has_trapped] { trapped = true; };
}

struct Semaphore {
  SharedObject shared;
  std::uint64_t uses = 0;  // of a binary one, which stand in for its values

  std::uint64_t value_for(std::uint64_t given) {
    require(shared.is_timeline == (given != 0), "a value for a binary semaphore, or none for a timeline");
    return shared.is_timeline ? given : ++uses;
  }
};

SharedObject read_from(int descriptor) {
  SharedObject object;
  require(::pread(descriptor, &object, sizeof(object), 0) == sizeof(object), "a descriptor that nothing exported");
  return object;
}

}  // namespace

bool open_context() {
  if (ever_trapped && has_fault("hang_after_trap")) block();
  if (ever_trapped && has_fault("refuse_after_trap")) return false;
  require(open == nullptr, "a second context");
  open = new Context;
  return true;
}

void close_context() {
  context().queue.drain();
  if (has_fault("hang_in_teardown")) block();
  for (const auto& [object, what] : open->objects) std::free(object);
  delete std::exchange(open, nullptr);
}

bool has_context() { return open != nullptr; }

void* create(Sort sort, std::size_t bytes) {
  void* object = std::malloc(bytes);
  context().objects[object] = {sort, bytes};
  if (sort == Sort::memory) context().device_bytes += bytes;
  return object;
}

void destroy(Sort sort, void* object) {
  checked(sort, object);
  context().queue.drain();
  if (sort == Sort::memory) context().device_bytes -= context().objects[object].second;
  if (sort == Sort::semaphore && has_fault("semaphore_keeps_memory")) lost_device_bytes += std::size_t{2} << 20U;
  if (sort == Sort::registration && has_fault("registration_leaks")) skip_a_free(96);
  if (sort == Sort::import) {
    require(!context().mappings.contains(static_cast<SharedObject*>(object)->memory), "an import that is still mapped");
  }
  context().objects.erase(object);
  std::free(object);
}

void free_memory(void* address) {
  const auto mapping = context().mappings.find(address);
  if (mapping == context().mappings.end()) return destroy(Sort::memory, address);
  context().device_bytes -= mapping->second;
  context().mappings.erase(mapping);
}

std::size_t device_bytes_in_use() { return context().device_bytes + lost_device_bytes; }

void* find_kernel(const char* name) {
  const std::string_view wanted = name;
  require(wanted == "arm" || wanted == "gather" || wanted == "fault", "an unknown kernel");
  return reinterpret_cast<void*>(wanted == "arm" ? arm : wanted == "gather" ? gather : fault);
}

void launch(void* stream, void* kernel, const void* arguments) {
  checked(Sort::stream, stream);
  Task task = reinterpret_cast<Task (*)(const void*)>(kernel)(arguments);
  if (std::exchange(context().is_capturing, false)) {
    context().captured = std::move(task);
  } else {
    context().queue.add(std::move(task));
  }
}

void begin_capture() { context().is_capturing = true; }

void launch_captured() { context().queue.add(context().captured); }

bool synchronise() {
  context().queue.drain();
  return !context().has_trapped;
}

void* import_memory(int descriptor, std::uint64_t bytes) {
  auto* import = new (create(Sort::import, sizeof(SharedObject))) SharedObject(read_from(descriptor));
  require(import->memory != nullptr && import->bytes == bytes, "an import whose size is not the allocation's");
  return import;
}

void* map(void* import) {
  const auto& shared = *static_cast<SharedObject*>(checked(Sort::import, import));
  context().device_bytes += context().mappings[shared.memory] = shared.bytes;
  return shared.memory;
}

void* import_semaphore(int descriptor, bool is_timeline) {
  auto* semaphore = new (create(Sort::semaphore, sizeof(Semaphore))) Semaphore{read_from(descriptor)};
  require(semaphore->shared.wait != nullptr && semaphore->shared.is_timeline == is_timeline, "the wrong handle type");
  return semaphore;
}

void wait(void* handle, std::uint64_t value) {
  auto& semaphore = *static_cast<Semaphore*>(checked(Sort::semaphore, handle));
  if (has_fault("semaphore_orders_nothing")) return;
  context().queue.add([shared = semaphore.shared, until = semaphore.value_for(value)] { shared.wait(shared, until); });
}

void signal(void* handle, std::uint64_t value) {
  auto& semaphore = *static_cast<Semaphore*>(checked(Sort::semaphore, handle));
  const Task task = [shared = semaphore.shared, to = semaphore.value_for(value)] { shared.signal(shared, to); };
  has_fault("semaphore_orders_nothing") ? task() : context().queue.add(task);
}

}  // namespace fenceline::driver_double
