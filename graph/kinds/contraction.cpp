#include "graph/kinds/contraction.hpp"

#include <algorithm>
#include <set>

#include "graph/base/dtypes.hpp"
#include "graph/kinds/long_sums.hpp"
#include "graph/passes/route.hpp"

namespace lazuli::graph {
namespace {

/// Whether all that reads the current term is elementwise work that ends in reductions, and those
/// can be nested in its kernel: they are along the same axes, and nothing is broadcast back.
bool is_only_reduced(const Router& router) {
  const Program& program = router.written;
  const std::int64_t size = program[router.id()].size();
  std::set<TermId> pending{router.id()};  // in the program's order, so that each comes once
  std::set<std::pair<std::int64_t, AxisMask>> reductions;
  std::set<TermId> reduced;
  // As the exponentials of a softmax are, of its maximum.
  const auto is_downstream = [&](TermId id) {
    std::vector<TermId> small = program[id].inputs;
    for (int steps = 0; !small.empty() && steps < tuning::route_search_steps; ++steps) {
      const TermId input = small.back();
      small.pop_back();
      if (reduced.contains(input)) return true;
      if (input > router.id() && program[input].size() < size)
        small.insert(small.end(), program[input].inputs.begin(), program[input].inputs.end());
    }
    return false;
  };
  for (int steps = 0; !pending.empty(); ++steps) {
    const TermId current = pending.extract(pending.begin()).value();
    if (steps == tuning::route_search_steps || program[current].is_output()) return false;
    if (is_downstream(current)) return false;
    for (const TermId reader : router.readers(current)) {
      const Operation& operation = program[reader].operation;
      if (const auto* reduction = std::get_if<kind::Reduce>(&operation.kind)) {
        reductions.emplace(program[reader].size(), reduction->axes);
        reduced.insert(reader);
      } else if ((operation.is<kind::Map>() || operation.is<kind::Reshape>()) &&
                 program[reader].size() == size) {
        pending.insert(reader);
      } else {
        return false;
      }
    }
  }
  return reductions.size() == 1;
}

/// For each term, whether the program has many products, as a loop has.
std::vector<bool> has_many_products(const Program& program) {
  const auto is_product = [](const Term& term) { return term.operation.is<kind::Gemm>(); };
  return std::vector<bool>(program.terms.size(), std::ranges::count_if(program.terms, is_product) >=
                                                     tuning::fewest_repeated_products);
}

}  // namespace

std::int64_t small_side(const Router& router) {
  constexpr tuning::SmallSides sides;
  const DType dtype = router.dtype();
  if (is_half(dtype)) return sides.half;
  if (real_type(dtype) == float64) return is_complex(dtype) ? sides.complex128 : sides.float64;
  if (router.has(may_use_tf32)) return is_complex(dtype) ? sides.tf32 / 2 : sides.tf32;
  return is_complex(dtype) ? sides.complex64 : sides.float32;
}

double Contraction::terms() const {
  return static_cast<double>(batch * m * n) * static_cast<double>(k);
}

bool Contraction::fills_gpu(const Target& target) const {
  return terms() >= 1.0 * tuning::tiled_terms_per_processor * target.processors;
}

std::string_view Contraction::reason_for_kernel(Router& router) const {
  const bool is_repeated = router.analysis(has_many_products)[router.id()];
  if (!is_repeated && !fills_gpu(router.target)) return "";
  const DType dtype = router.dtype();
  const std::int64_t small = small_side(router);
  if (k <= small && std::min(m, n) <= small) return "small matrices are multiplied in a kernel";
  if (k * (is_half(dtype) ? tuning::short_half_inner_share : tuning::short_inner_share) <= small)
    return "a few products for each result are added in a kernel";
  const bool fills_tiles = batch * m * n * tuning::tiled_most_slices >=
                           std::int64_t{tuning::tiled_fewest_threads} * router.target.processors;
  const double work = terms() * (is_complex(dtype) ? 4 : 1) *
                      (real_type(dtype) == float64 ? tuning::float64_product_cost : 1);
  if (is_repeated &&
      work <= (fills_tiles ? tuning::quick_tiled_terms : tuning::quick_untiled_terms))
    return "a kernel has finished before a call of the library would start";
  if (std::min(m, n) == 1 && terms() * static_cast<double>(itemsize(dtype)) <=
                                 0.5 * static_cast<double>(router.target.cache_bytes))
    return "a vector times a matrix that stays in cache is quicker in a kernel";
  if (std::min(m, n) > 1 && suits_parts(router.target, batch * m * n, k) &&
      (m * n <= small * small || std::min(m, n) < tuning::shortest_library_side))
    return "the library is slow at a few long sums";
  // The library multiplies half types and TF32 on tensor cores, several times as fast.
  if (is_half(dtype) || router.has(may_use_tf32)) return "";
  const auto bytes = [&](std::int64_t side) {
    return side * static_cast<std::int64_t>(itemsize(dtype));
  };
  if (std::min(m, n) > 1 && ((fills_tiles && bytes(std::min(m, n)) <= tuning::few_columns_bytes) ||
                             bytes(std::max(m, n)) <= tuning::short_sides_bytes))
    return "a product with few columns is bound by memory";
  const std::int64_t longest = real_type(dtype) == float32 ? tuning::longest_reduced_float32
                                                           : tuning::longest_reduced_float64;
  const bool outgrows_cache =
      static_cast<std::size_t>(batch * m * n) * itemsize(dtype) > router.target.cache_bytes / 2;
  if (k <= longest && std::min(m, n) > 1 && outgrows_cache && is_only_reduced(router))
    return "a product that is only reduced is not stored";
  return "";
}

bool Contraction::suits_library(Router& router) const {
  if (std::min({m, n, k}) < tuning::shortest_library_side) return false;
  if (router.target.gpu) return fills_gpu(router.target) && reason_for_kernel(router).empty();
  return static_cast<double>(m * n) * static_cast<double>(k) >= tuning::fewest_cpu_library_terms;
}

}  // namespace lazuli::graph
