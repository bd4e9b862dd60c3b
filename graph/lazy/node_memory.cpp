// An expression makes and frees its nodes in bursts, which outrun the allocator's own thread cache.
#include <new>
#include <utility>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr int most_spares = 0;  // or a use after free would go unseen
#else
constexpr int most_spares = 2048;
#endif

struct Spare {
  Spare* next;
};

/// Has no destructor, since a global array may be freed after the thread's objects are.
struct Spares {
  Spare* first = nullptr;
  int room = 0;
  bool has_opened = false;
};
constinit thread_local Spares spares;

struct Closer {
  Closer() { spares.room = most_spares; }
  Closer(const Closer&) = delete;
  Closer& operator=(const Closer&) = delete;
  ~Closer() {
    spares.room = 0;
    while (spares.first != nullptr)
      ::operator delete(std::exchange(spares.first, spares.first->next));
  }
};

}  // namespace

void* Node::operator new(std::size_t bytes) {
  Spares& own = spares;
  if (own.first != nullptr) {
    ++own.room;
    return std::exchange(own.first, own.first->next);
  }
  if (!std::exchange(own.has_opened, true)) {
    static thread_local const Closer closer;
  }
  return ::operator new(bytes);
}

void Node::operator delete(void* memory) noexcept {
  Spares& own = spares;
  if (own.room == 0) {
    ::operator delete(memory);
    return;
  }
  --own.room;
  own.first = new (memory) Spare{own.first};
}

}  // namespace lazuli::graph
