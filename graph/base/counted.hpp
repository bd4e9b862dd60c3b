// Counts the scopes of some sort that a thread is inside.
#pragma once

namespace lazuli::graph {

class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

}  // namespace lazuli::graph
