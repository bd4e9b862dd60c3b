#include "runtime/cpu/routines.hpp"

#include <variant>

namespace lazuli::runtime::cpu {

Routine prepare_routine(const graph::LibraryCall& call) {
  if (const auto* fft = std::get_if<graph::FftCall>(&call)) return prepare_fft(*fft);
  if (const auto* gemm = std::get_if<graph::GemmCall>(&call)) return prepare_gemm(*gemm);
  if (const auto* random = std::get_if<graph::RandomCall>(&call)) return prepare_random(*random);
  return prepare_solver(std::get<graph::SolverCall>(call));
}

}  // namespace lazuli::runtime::cpu
