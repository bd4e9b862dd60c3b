// The machinery that keeps the planner honest: the key, the concept of a kind, and the verifiers.
#include <algorithm>

#include "graph/lazy/primitives.hpp"
#include "graph/lazy/tape.hpp"
#include "graph/lazy/trace.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/plan.hpp"
#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;
namespace graph = lz::graph;
namespace kind = graph::kind;

namespace {

graph::Tape tape_of(const Array& x) {
  graph::Node* const root = graph::node_of(x);
  graph::Tape tape;
  tape.record({&root, 1}, graph::Trigger::user);
  return tape;
}

bool have_one_key(const Array& a, const Array& b) {
  return std::ranges::equal(tape_of(a).key(), tape_of(b).key());
}

/// Changes each number in `part` in turn, calls `look`, and changes it back.
template <class Part, class Look>
void vary(const Part& part, const Look& look) {
  if constexpr (std::is_scalar_v<Part>) {
    const_cast<Part&>(part) = static_cast<Part>(1);
    look();
    const_cast<Part&>(part) = Part{};
  } else if constexpr (requires { part.begin(); }) {
    for (const auto& element : part) vary(element, look);
  } else {
    std::apply([&](const auto&... field) { (vary(field, look), ...); }, graph::fields_of(part));
  }
}

/// An operation of each kind with every field zero, and one for each field set to 1.
template <class... K>
std::vector<graph::Operation> variations(graph::KindList<K...> /*kinds*/) {
  std::vector<graph::Operation> all;
  const auto add_kind = [&](auto what) {
    const auto add = [&] { all.emplace_back(what, lz::float32, lz::Shape{4}); };
    add();
    vary(what, add);
  };
  (add_kind(K{}), ...);
  return all;
}

/// Whether a verifier throws, with these words.
template <class Result>
bool is_refused(const Result& result, const std::string& words) {
  try {
    verify(result);
  } catch (const lz::Error& error) {
    UNSCOPED_INFO(error.what());
    return mentions(error.what(), words);
  }
  return false;
}

/// A kernel, cuFFT and a kernel that take turns, with scratch between them.
Array around_a_library_call() {
  const Array x = stored({64, 1009}, lz::complex64);
  return lz::abs2(lz::rfft(lz::abs(x), {.batch_size = 16}));
}

struct WithoutPhase : kind::Iota {
  static constexpr graph::Traits traits{"sort", graph::Fusion::phase, graph::Reuse::costly};
};
struct WithoutRoute : kind::Iota {
  static void route() {}
};
struct Complete : kind::Iota {};
static_assert(graph::IsKind<Complete>);
static_assert(!graph::IsKind<WithoutPhase> && !graph::IsKind<WithoutRoute>);

}  // namespace

TEST_CASE("the key tells apart every kind, and every field of each") {
  std::vector<graph::Operation> all = variations(graph::Kinds{});
  CHECK(variations(graph::KindList<kind::Strided>{}).size() == 1 + 2 * lz::max_rank + 1);
  all.emplace_back(kind::Iota{}, lz::float64, lz::Shape{4});
  all.emplace_back(kind::Iota{}, lz::float32, lz::Shape{5});
  all.emplace_back(kind::Iota{}, lz::float32, lz::Shape{4, 1});
  all.emplace_back(kind::Iota{}, lz::float32, lz::Shape{4}, graph::may_fuse);
  for (const graph::Operation& operation : all) {
    INFO(operation.tag());
    CHECK(std::count(all.begin(), all.end(), operation) == 1);
  }
}

TEST_CASE("the key sees every input, however many, and no values") {
  ON_PLANNED_H100();
  const Array x = stored({8}), y = stored({8});
  const auto with_fifth = [&](const Array& fifth) {
    return graph::make_node(kind::Map{graph::Op::add}, lz::float32, {8}, x.device(),
                            {&x, &y, &x, &y, &fifth});
  };
  CHECK(have_one_key(with_fifth(x), with_fifth(x)));
  CHECK(!have_one_key(with_fifth(x), with_fifth(y)));
  const Array wide = with_fifth(y);
  CHECK(tape_of(wide).program()[2].inputs == std::vector{0, 1, 0, 1, 1});
  CHECK(have_one_key(x(lz::Slice{1, 3}) * 2, y(lz::Slice{4, 6}) * 3));
  CHECK(!have_one_key(x(lz::Slice{1, 3}), x(lz::Slice{1, 5, 2})));
}

TEST_CASE("a trace of any length evaluates nothing, and gives each node one term") {
  graph::Trace trace;
  Array x = trace.placeholder(0, {kind::Iota{}, lz::float32, {8}});
  for (int i = 0; i < 5000; ++i) x = x * x;
  int terms = 0;
  const auto count = [&](const graph::Term& term) {
    return term.inputs == std::vector{terms, terms} ? ++terms : graph::none;
  };
  CHECK(trace.term_of(x, count) == 5000);
  CHECK(trace.term_of(x * x, count) == 5001);
}

TEST_CASE("the verifiers refuse broken programs") {
  ON_PLANNED_H100();
  const Array x = lz::cumsum(stored({8, 8}).reshape({4, 16}), 1);
  graph::Program program = tape_of(x).program();  // buffer, reshape, scan
  graph::RoutedProgram routed = graph::route(program, h100(), 0);
  SECTION("a cycle") {
    program[1].inputs[0] = 2;
    CHECK(is_refused(program, "does not follow its inputs"));
  }
  SECTION("a reshape that changes the size") {
    program[1].operation.shape = {4, 15};
    CHECK(is_refused(program, "does not fit its inputs"));
  }
  SECTION("a false repeat") {
    program[2].same_as = 1;
    CHECK(is_refused(program, "cannot be the same"));
  }
  SECTION("an output that is not stored") {
    routed[2].reason = graph::Reason::not_stored;
    CHECK(is_refused(routed, "is not stored"));
  }
  SECTION("a transform that was not split by axis") {
    routed[2].operation.kind = kind::Fft{graph::FftOp::forward, 3, {}};
    CHECK(is_refused(routed, "several axes"));
  }
}

TEST_CASE("the verifiers refuse broken plans") {
  ON_PLANNED_H100();
  const Array x = around_a_library_call();
  graph::Plan plan = graph::make_plan(tape_of(x).program(), h100(), 0);
  REQUIRE(plan.tasks.size() == 3);
  const graph::FusedProgram& fused = plan;
  const graph::StagedProgram& staged = plan;
  const auto buffer_of = [&](int task) -> graph::Buffer& {
    return plan.buffers[plan.buffer_of(plan.tasks[task].stores[0].term)];
  };
  SECTION("tasks out of order") {
    std::swap(plan.tasks[0], plan.tasks[1]);
    CHECK(is_refused(fused, "is loaded before it is stored"));
  }
  SECTION("a missing task") {
    plan.tasks.pop_back();
    CHECK(is_refused(fused, "is never stored"));
  }
  SECTION("a task outside the stages") {
    --plan.stages.back().end;
    CHECK(is_refused(staged, "is in no stage"));
  }
  SECTION("a task that does not take its turns") {
    plan.tasks[2].batch_loop = graph::BatchLoop::unbatched;
    CHECK(is_refused(staged, "taking turns"));
  }
  SECTION("scratch that overlaps") {
    buffer_of(1).offset = buffer_of(0).offset + graph::alignment;
    CHECK(is_refused(plan, "is overwritten before it is read"));
  }
  SECTION("a buffer that is too small") {
    --buffer_of(2).bytes;
    CHECK(is_refused(plan, "does not fit"));
  }
}
