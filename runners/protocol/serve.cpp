#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "litmus/ir/plan.hpp"
#include "litmus/syntax/test.hpp"
#include "runners/protocol/compile_timer.hpp"
#include "runners/protocol/messages.hpp"
#include "runners/protocol/provenance.hpp"
#include "runners/protocol/service.hpp"
#include "support/os/identity.hpp"
#include "support/os/parent_link.hpp"
#include "support/os/signals.hpp"
#include "support/os/terminal.hpp"

namespace fenceline {
namespace {

using namespace std::chrono_literals;
using Answer = decltype(protocol::Reply::body);

// Once the parent has gone, a driver gets this long to shut down.
constexpr auto time_to_leave = 2s;
// Encoding an observation takes time from the rounds.
constexpr auto time_between_interims = 50ms;

AnyCase case_of(const std::string& test) { return parse_test(test, "the request").cases.at(0); }

struct Received {
  protocol::Request request;
  std::future<PreparedCase> prepared;  // of a Run
};

// The parent's requests, read by a thread that sleeps until one comes. That thread still notices the parent exit when
// the main one is stuck in a driver.
class Inbox {
 public:
  explicit Inbox(Service& service) : service_(&service) {}

  ParentLink link;

  [[noreturn]] void listen() {
    try {
      while (const auto line = link.read_line()) receive(protocol::decode_request(*line));
    } catch (const protocol::Malformed& malformed) {
      print(Stream::errors, fmt::format("a request was {}; only fenceline starts this program\n", malformed.what()));
      std::_Exit(EXIT_FAILURE);
    }
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    arrived_.notify_one();
    std::this_thread::sleep_for(time_to_leave);
    std::_Exit(EXIT_FAILURE);
  }

  // Nothing once the parent has left.
  std::optional<Received> next() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return closed_ || !requests_.empty(); });
    if (closed_) return std::nullopt;
    Received received = std::move(requests_.front());
    requests_.pop_front();
    return received;
  }

  [[nodiscard]] bool should_stop(std::uint64_t id) const { return closed_ || stopped_ == id; }

 private:
  void receive(protocol::Request request) {
    if (std::holds_alternative<protocol::Stop>(request.body)) {
      stopped_ = request.id;
      return;
    }
    std::future<PreparedCase> prepared;
    if (const auto* run = std::get_if<protocol::Run>(&request.body)) {
      std::packaged_task prepare([&] { return service_->prepare(case_of(run->test)); });
      prepared = prepare.get_future();
      prepare();
    }
    const std::lock_guard lock(mutex_);
    requests_.push_back({std::move(request), std::move(prepared)});
    arrived_.notify_one();
  }

  Service* service_;  // it is gone only once `closed_` is set
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Received> requests_;
  std::atomic<bool> closed_ = false;
  std::atomic<std::uint64_t> stopped_ = 0;  // a request's id; they start at 1
};

int kinds_of_hit(const Counts& counts) { return (counts.hits > 0 ? 1 : 0) + (counts.hits_after_sync > 0 ? 1 : 0); }

class Server {
 public:
  Server(Service& service, Inbox& inbox) : service_(service), inbox_(inbox) {}

  // After a case has failed, work may be left on the device, so the cases that were sent ahead are not begun. The
  // parent replaces this process.
  void handle(Received received) {
    if (has_failed_) return;
    id_ = received.request.id;
    prepared_ = std::move(received.prepared);
    Answer answer = answer_or_failure(received.request);
    if (std::holds_alternative<protocol::Run>(received.request.body)) {
      const auto* finished = std::get_if<protocol::Finished>(&answer);
      has_failed_ = finished == nullptr || is_failure(finished->observation.status);
    }
    send(std::move(answer));
  }

 private:
  Answer answer_or_failure(const protocol::Request& request) {
    try {
      return std::visit([this](const auto& body) { return this->answer(body); }, request.body);
    } catch (const Unsupported& unsupported) {
      return protocol::Refused{anonymise(unsupported.what())};
    } catch (const std::exception& error) {
      return protocol::Failed{anonymise(error.what())};
    }
  }

  Answer answer(const protocol::ListDevices& /*request*/) {
    Inventory inventory = service_.inventory();
    inventory.missing = anonymise(inventory.missing);
    for (auto& [device, reason] : inventory.unfit) reason = anonymise(reason);
    for (std::string& file : inventory.files) file = anonymise(file);
    for (std::string& note : inventory.notes) note = anonymise(note);
    return inventory;
  }

  Answer answer(const protocol::Open& open) {
    // Before the service opens: it may pin this thread, and set variables of its own.
    TargetInfo target{.host = describe_host(), .environment = driver_environment()};
    target.device = service_.open(open.device);
    target.libraries = libraries_.take_new();
    return target;
  }

  Answer answer(const protocol::Run& run) {
    // A brief case sends no interim without a hit.
    auto next_interim = std::chrono::steady_clock::now() + (run.budget.is_brief() ? time_between_interims : 0ms);
    int hits_sent = 0;
    bool stopped = false;
    const Progress progress = [&](const Observation& so_far) {
      // A first hit goes out at once: the next batch may be the one that takes the process down.
      const auto now = std::chrono::steady_clock::now();
      if (now >= next_interim || kinds_of_hit(so_far.counts) > hits_sent) {
        send(protocol::Interim{so_far});
        next_interim = now + time_between_interims;
        hits_sent = kinds_of_hit(so_far.counts);
      }
      stopped = inbox_.should_stop(id_);
      return !stopped;
    };

    for (const std::string& test : run.upcoming) service_.foresee(test);
    const double compiled_before = CompileTimer::seconds_so_far();
    Observation observation = prepared_.get()(run.budget, progress);
    if (stopped && observation.status == Status::ran) observation.status = Status::interrupted;
    observation.reason = anonymise(observation.reason);
    return protocol::Finished{std::move(observation), libraries_.take_new(),
                              CompileTimer::seconds_so_far() - compiled_before};
  }

  Answer answer(const protocol::Measure& measure) {
    Repetition repetition = service_.measure(case_of(measure.test).litmus(), measure.budget);
    repetition.reason = anonymise(repetition.reason);
    return protocol::Measured{std::move(repetition), libraries_.take_new()};
  }

  Answer answer(const protocol::Emit& emit) {
    return protocol::Listings{service_.emit(case_of(emit.test).litmus(), emit.architecture)};
  }

  static Answer answer(const protocol::Stop& /*request*/) { throw std::logic_error("the inbox keeps stops to itself"); }

  void send(Answer body) { inbox_.link.write_line(protocol::encode(protocol::Reply{id_, std::move(body)})); }

  Service& service_;
  Inbox& inbox_;
  LibraryWatch libraries_;
  std::uint64_t id_ = 0;  // of the request at hand
  std::future<PreparedCase> prepared_;
  bool has_failed_ = false;
};

}  // namespace

int serve(Service& service) {
  survive_file_size_limit();  // which a cached kernel may pass
  // The listener outlives this function, so that a driver that hangs while it unloads cannot keep the process alive.
  const auto inbox = std::make_shared<Inbox>(service);
  std::thread([inbox] { inbox->listen(); }).detach();

  inbox->link.write_line(protocol::encode(protocol::Greeting{.api = std::string(name_of(service.api()))}));
  Server server(service, *inbox);
  while (std::optional<Received> received = inbox->next()) server.handle(std::move(*received));
  return EXIT_SUCCESS;
}

}  // namespace fenceline
