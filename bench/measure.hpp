// What a row of the benchmark is, and how it is timed.
//
// A time is the wall clock of ten calls and one wait, over ten: the median of seven such rounds
// after a warm-up, with the inputs already on the device. The CPU has no queue to fill, so there a
// round is one call. peers.py times the other libraries in the same way.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lazuli/lazuli.hpp"

namespace lz = lazuli;

namespace bench {

using lz::Array;
using Arrays = std::vector<Array>;

/// Zero stands for a figure that does not apply.
struct Measurement {
  double ms = 0;
  double reference_ms = 0;  ///< of whatever the suite compares with
  double bytes = 0;         ///< that the work cannot avoid moving
  std::size_t steps = 0;    ///< in the plan
};

struct Row {
  std::string name;
  std::function<Measurement()> run;
};
using Rows = std::vector<Row>;

struct Settings {
  std::int64_t shrink = 1;  ///< divides every size
  int rounds = 7;           ///< 0: check the results and time nothing
  bool checks = true;       ///< false for a device that computes nothing
};
Settings& settings();

inline std::int64_t shrunk(std::int64_t extent) {
  return std::max<std::int64_t>(extent / settings().shrink, 1);
}
/// The side of a square whose area shrinks with the other sizes.
std::int64_t shrunk_side(std::int64_t side);

double median(std::vector<double> values);
/// For one call of `start`, which may return before its work ends. `wait` ends a round.
double milliseconds(const std::function<void()>& start, const std::function<void()>& wait,
                    int calls = 10);

/// Builds a job's graph afresh, as every timed call does.
using Job = std::function<Arrays()>;
/// Throws if the results are wrong.
using Check = std::function<void(const Arrays&)>;
/// Checks the job's results, and then times it. Its bytes are those of `read` and of the results.
Measurement measure(const Job& job, const Check& check, const Arrays& read = {}, int calls = 10);

/// Evaluated values from [0, 1) in each part, or from the whole range of an integer type.
Array input(const lz::Shape& shape, lz::DType dtype = lz::float32);
double bytes_of(const Array& x);
/// `job`, written under options that send its work to a library: by default, every transform.
Job on_library_route(Job job, const lz::Options& options = {.fuse_fft = false});

// The suites. Listing rows makes no array.
Rows copy_rows();
Rows job_rows();  ///< includes the next seven
Rows transform_job_rows();
Rows product_job_rows();
Rows neighbour_job_rows();
Rows loop_job_rows();
Rows sort_job_rows();
Rows filter_job_rows();
Rows gradient_job_rows();
Rows shape_rows();
Rows fft_rows();
Rows length_rows();
Rows matrix_rows();
Rows vendor_rows();
Rows small_rows();
Rows startup_rows();
Rows transfer_rows();
Rows file_rows();

}  // namespace bench
