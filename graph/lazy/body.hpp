// Tracing a user's body, for a loop or a compiled function. Bodies nest, and each thread has a
// stack of those that it is inside. Nothing is evaluated unasked there.
//
// Draws take most of the care. A body is traced once, but each turn or call must get new values.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// How a draw depends on its first block.
enum class DrawPlace : std::uint8_t {
  block,          ///< a kernel can move it on
  block_on_host,  ///< only the host can, before a library call
  private_seed,   ///< the block is the seed of another stream
};

class BodyTrace {
 public:
  /// Arrays that the body creates go on `device`.
  explicit BodyTrace(Device device);
  BodyTrace(const BodyTrace&) = delete;
  BodyTrace& operator=(const BodyTrace&) = delete;
  virtual ~BodyTrace();

  /// An array with no elements stands for itself.
  Array placeholder(const Shape& shape, DType dtype) const;
  std::int8_t level() const { return level_; }
  /// For a trace whose nodes go to the user as they are, as a derivative's do. The lazy policy then
  /// keeps track of them, unless a body round it is not so.
  void watch_results() { is_watched_ = outer_ == nullptr || outer_->is_watched_; }
  static bool is_innermost_watched();

  // A generator tells every open body of its draws, and is known by the address of its offset.

  /// May move the offset. Gives the blocks by which the draw moves on, if it is in a loop.
  static std::optional<Array> before_draw(std::uint64_t& offset);
  static void after_draw(const Array& draw, DrawPlace place, std::uint64_t first_block);
  static void after_advance(const std::uint64_t& offset);
  /// The draws that have been made so far in the innermost body.
  static std::int64_t draws();

 protected:
  virtual std::optional<Array> begin_draw(std::uint64_t& offset) = 0;
  virtual void add_draw(const Array& draw, DrawPlace place, std::uint64_t first_block) = 0;
  virtual void advance(const std::uint64_t& /*offset*/) {}

 private:
  static std::optional<Array> begin_from_outside(BodyTrace* trace, std::uint64_t& offset);

  DeviceScope scope_;
  Device device_;
  BodyTrace* outer_;
  std::int8_t level_;
  bool is_watched_ = false;
  std::int64_t draws_ = 0;
};

bool is_in_body();

/// A loop's body that draws is traced twice. The first time shows how far a turn takes each
/// generator. The second time, each draw moves on by that much for every earlier turn.
class LoopTrace final : public BodyTrace {
 public:
  explicit LoopTrace(Device device);

  const Array& turn() const { return turn_; }
  bool has_drawn() const { return !generators_.empty(); }
  void begin_second_trace() { is_second_ = true; }
  /// Whether the loop must be written out turn by turn, for the sake of a draw.
  bool must_unroll() const { return must_unroll_; }

  struct Advance {
    std::uint64_t* offset;
    std::uint64_t to;
  };
  /// Where so many turns leave each generator.
  std::vector<Advance> advances(std::string_view operation, std::int64_t turns) const;

 private:
  struct Generator {
    std::uint64_t* offset;
    std::uint64_t begin, end;  ///< of the first turn's words
    bool is_met_again = false;
    /// It outlives a turn. One that the body makes is gone, and would start afresh each turn.
    bool is_carried = false;

    std::uint64_t blocks() const { return (end + 3) / 4 - (begin + 3) / 4; }
  };

  std::optional<Array> begin_draw(std::uint64_t& offset) override;
  void add_draw(const Array& /*draw*/, DrawPlace place, std::uint64_t /*first_block*/) override {
    must_unroll_ |= place != DrawPlace::block;
  }
  void advance(const std::uint64_t& offset) override;

  Array turn_;
  const void* frame_;  // the body's own variables lie beneath it on the stack
  std::vector<Generator> generators_;
  bool is_second_ = false, must_unroll_ = false;
};

}  // namespace lazuli::graph
