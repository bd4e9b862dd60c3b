#include "graph/base/dtypes.hpp"

#include <array>
#include <ostream>

#include "graph/base/text.hpp"

namespace lazuli {
namespace {

struct Row {
  std::string_view name;
  std::size_t bytes;
};

constexpr std::array<Row, 15> rows = {{{"bool", 1},
                                       {"int8", 1},
                                       {"int16", 2},
                                       {"int32", 4},
                                       {"int64", 8},
                                       {"uint8", 1},
                                       {"uint16", 2},
                                       {"uint32", 4},
                                       {"uint64", 8},
                                       {"float16", 2},
                                       {"bfloat16", 2},
                                       {"float32", 4},
                                       {"float64", 8},
                                       {"complex64", 8},
                                       {"complex128", 16}}};

const Row& row(DType dtype) {
  const auto position = static_cast<std::size_t>(dtype);
  if (position >= rows.size()) graph::refuse("DType", position, " is not an element type");
  return rows[position];
}

}  // namespace

std::size_t itemsize(DType dtype) { return row(dtype).bytes; }

bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << row(dtype).name; }

std::string_view graph::name(DType t) { return row(t).name; }

}  // namespace lazuli
