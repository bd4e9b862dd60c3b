#include "runtime/exec/streams.hpp"

#include <algorithm>
#include <utility>

#include "lazuli/errors.hpp"

namespace lazuli::runtime {
namespace {

/// Past this many lanes, a new stream queues behind an old one's work rather than add a lane.
constexpr std::size_t lane_target = 64;

/// A `StreamScope`, with its lane on each device that it has been used on.
struct Scope {
  Stream stream;
  Scope* outer;
  std::vector<std::pair<Streams*, Lane*>> lanes{};
};

constinit thread_local Scope* innermost_scope = nullptr;

}  // namespace

template <class Action>
std::exception_ptr Streams::guarded(Action action) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    action();
  } catch (const ArgumentError&) {
    return std::current_exception();
  } catch (const std::exception& error) {
    note_failure(error);
  }
  return nullptr;
}

Work::Work(Streams& streams, bool long_running) : streams_(streams), lane_(streams.current_lane()) {
  if (lane_ == nullptr) return;
  refuse_if_capturing(streams_.backend_, lane_->stream());
  if (long_running) {
    const std::scoped_lock lock(streams_.mutex_);
    lane_->event_after(lane_->latest());
  }
  is_fenced_ = long_running || lane_->is_callers();
  point_ = lane_->begin();
}

Work::~Work() {
  if (lane_ == nullptr) return;
  lane_->end();
  if (is_fenced_) streams_.guarded([this] { lane_->fence(); });
}

void Work::reads(Storage& storage) {
  if (lane_ == nullptr) return;
  const Point written = storage.written.load(std::memory_order_relaxed);
  if (written.lane() == point_.lane()) {
    Point used = storage.used.load(std::memory_order_relaxed);
    while (used.number() < point_.number() &&
           !storage.used.compare_exchange_weak(used, point_, std::memory_order_relaxed)) {
    }
    return;
  }
  const std::scoped_lock lock(streams_.mutex_);
  follow(written);
  std::vector<Point>& reads = storage.read_elsewhere;
  const auto same_lane = std::find_if(reads.begin(), reads.end(),
                                      [this](Point read) { return read.lane() == point_.lane(); });
  if (same_lane == reads.end()) {
    reads.push_back(point_);
  } else if (same_lane->number() < point_.number()) {
    *same_lane = point_;
  }
  storage.is_read_elsewhere.store(true, std::memory_order_relaxed);
}

void Work::writes(Storage& storage) {
  if (lane_ == nullptr) return;
  const Point used = storage.used.load(std::memory_order_relaxed);
  if ((used.lane() != point_.lane() && used.number() != 0) ||
      storage.is_read_elsewhere.load(std::memory_order_relaxed)) {
    const std::scoped_lock lock(streams_.mutex_);
    follow(used);
    for (const Point read : storage.read_elsewhere) follow(read);
    storage.read_elsewhere.clear();
    storage.is_read_elsewhere.store(false, std::memory_order_relaxed);
  }
  storage.written.store(point_, std::memory_order_relaxed);
  storage.used.store(point_, std::memory_order_relaxed);
}

void Work::follow(Point earlier) {
  if (earlier.lane() == point_.lane()) return;
  if (const Event event = streams_.lanes_[earlier.lane()].event_after(earlier.number())) {
    streams_.backend_.wait_on_stream(lane_->stream(), event);
  }
}

Streams::Streams(Backend& backend) : backend_(backend) {
  if (Stream stream = backend.own_stream()) {
    own_lane_ = &lanes_.emplace_back(backend, 0);
    own_lane_->open(stream);
  }
  backend.before_unloading([this] {
    try {
      wait_for_all();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // This runs in a destructor. The user's next wait reports it.
    }
  });
}

void Streams::enter(Stream stream) { innermost_scope = new Scope{stream, innermost_scope}; }

void Streams::leave() noexcept {
  const std::unique_ptr<Scope> scope(std::exchange(innermost_scope, innermost_scope->outer));
  for (const auto& used : scope->lanes) {
    Streams& streams = *used.first;
    if (used.second != streams.own_lane_) streams.guarded([&used] { used.second->close(); });
  }
}

Lane* Streams::current_lane() {
  if (own_lane_ == nullptr) return nullptr;
  Scope* scope = innermost_scope;
  if (scope == nullptr) return own_lane_;
  for (const auto& [streams, lane] : scope->lanes) {
    if (streams == this) return lane;
  }
  scope->lanes.reserve(scope->lanes.size() + 1);
  return scope->lanes.emplace_back(this, &open_lane(scope->stream)).second;
}

Stream Streams::current_stream() {
  const Scope* scope = innermost_scope;
  return scope != nullptr && backend_.can_use(scope->stream) ? scope->stream
                                                             : backend_.own_stream();
}

Lane& Streams::open_lane(Stream stream) {
  if (stream == own_lane_->stream() || !backend_.can_use(stream)) return *own_lane_;
  refuse_if_capturing(backend_, stream);
  const std::scoped_lock lock(mutex_);
  Lane& lane = free_lane(stream);
  lane.open(stream);
  return lane;
}

/// Opening a lane orders the stream after the lane's past, so this looks for one where that is
/// free.
Lane& Streams::free_lane(Stream stream) {
  for (Lane& lane : lanes_) {
    if (!lane.is_open() && lane.stream() == stream && !lane.is_bound_to_thread()) return lane;
  }
  Lane* busy = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.is_open()) continue;
    lane.poll();
    if (lane.is_done(lane.latest())) return lane;
    busy = &lane;
  }
  if (busy != nullptr && lanes_.size() >= lane_target) return *busy;
  if (lanes_.size() == std::size_t{1} << Point::lane_bits) {
    throw DeviceError("StreamScope: more than 65535 scopes are open on one device");
  }
  return lanes_.emplace_back(backend_, lanes_.size());
}

std::size_t Streams::lane_count() {
  const std::scoped_lock lock(mutex_);
  return lanes_.size();
}

void Streams::wait_for(const Storage& storage) {
  wait_for(storage.written.load(std::memory_order_relaxed));
}

void Streams::wait_until_idle(const Storage& storage) {
  for (const Point use : uses_of(storage)) wait_for(use);
}

void Streams::wait_for_all() {
  throw_if_failed();
  std::vector<std::pair<Lane*, Event>> events;
  const std::exception_ptr refusal = guarded([&] {
    for (Lane& lane : lanes_) events.emplace_back(&lane, lane.event_after_all());
  });
  if (refusal) std::rethrow_exception(refusal);
  for (const auto& [lane, event] : events) wait_on(*lane, event);
  throw_if_failed();
}

void Streams::wait_for(Point point) {
  throw_if_failed();
  if (point.number() == 0) return;
  Lane* lane = nullptr;
  Event event;
  const std::exception_ptr refusal = guarded([&] {
    lane = &lanes_[point.lane()];
    event = lane->event_after(point.number());
  });
  if (refusal) std::rethrow_exception(refusal);
  wait_on(*lane, event);
  throw_if_failed();
}

void Streams::wait_on(Lane& lane, const Event& event) {
  if (event == nullptr) return;
  try {
    backend_.wait_on_host(event);
    guarded([&] { lane.passed(event); });
  } catch (const DeviceError& error) {
    guarded([&] { note_failure(error); });
  }
}

std::vector<Point> Streams::uses_of(const Storage& storage) {
  const std::scoped_lock lock(mutex_);
  std::vector<Point> uses = storage.read_elsewhere;
  const Point used = storage.used.load(std::memory_order_relaxed);
  if (used.number() != 0) uses.push_back(used);
  return uses;
}

bool Streams::is_idle(const Storage& storage, const Lane* lane) {
  const Point used = storage.used.load(std::memory_order_relaxed);
  const auto is_exempt = [lane](Point use) {
    return use.number() == 0 || (lane != nullptr && use.lane() == lane->index());
  };
  if (is_exempt(used) && !storage.is_read_elsewhere.load(std::memory_order_relaxed)) return true;
  const std::scoped_lock lock(mutex_);
  const auto is_over = [&](Point use) {
    return is_exempt(use) || lanes_[use.lane()].is_done(use.number());
  };
  return is_over(used) &&
         std::all_of(storage.read_elsewhere.begin(), storage.read_elsewhere.end(), is_over);
}

void Streams::watch(const Storage& storage) {
  for (const Point use : uses_of(storage)) {
    guarded([&] { lanes_[use.lane()].event_after(use.number()); });
  }
}

void Streams::poll() {
  guarded([this] {
    for (Lane& lane : lanes_) lane.poll();
  });
}

void Streams::note_failure(const std::exception& error) {
  if (has_failed_.load(std::memory_order_relaxed)) return;
  failure_ = error.what();
  has_failed_.store(true, std::memory_order_release);
}

void Streams::throw_if_failed() const {
  if (has_failed_.load(std::memory_order_acquire)) throw DeviceError(failure_);
}

}  // namespace lazuli::runtime
