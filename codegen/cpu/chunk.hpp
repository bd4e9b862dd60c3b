// Prints the work on one chunk: `n` lanes from the coordinate `o` or `r`, within which no digit of
// that coordinate carries. Loops over the lanes are broken only by calls on whole arrays and scans.
// A load that runs past the ends of a row is such a call: in the loop, it would not vectorise.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "codegen/passes.hpp"
#include "codegen/printer.hpp"

namespace lazuli::codegen::cpu {

/// A statement for each lane `l`, from the names of some values.
struct Sink {
  std::vector<ValueId> values;
  std::function<std::string(const std::vector<std::string>&)> statement;
};

class ChunkPrinter {
 public:
  using Names = std::map<ValueId, std::string>;
  /// The loop that turns a scan's input, in the array of that name, into its output.
  using Scan = std::function<std::string(ValueId scan, const std::string& array)>;

  /// Lanes run along the coordinate of `lane_row`, the outer one for 0, or none for `none`.
  /// `known` holds the results of earlier passes.
  ChunkPrinter(const Kernel& kernel, Printer& printer, Lines& out, std::int64_t lane_row,
               int capacity, Names known);

  void run(const std::vector<Sink>& sinks, const Scan& scan);

 private:
  bool varies(ValueId id);
  bool is_call(ValueId id) const;
  bool is_lane_digit(ValueId id);
  ValueId moving_part(ValueId index);
  ValueId extension_of(ValueId id);
  std::string invariant(ValueId id);
  std::string at_origin(ValueId index);
  void fetch(ValueId load, ValueId bound);
  std::string in_lane(ValueId id, Names& local, Lines& body);
  void loop(const std::vector<Sink>& sinks);
  std::string array_of(ValueId id, const std::string& name);
  void call(ValueId id, const std::string& out, const std::vector<std::string>& arrays,
            std::string_view count);

  const Kernel& kernel_;
  Printer& printer_;
  Lines& out_;
  Readers readers_;
  std::int64_t lane_row_;
  int capacity_;
  Names known_;
  std::map<ValueId, bool> varies_;
};

}  // namespace lazuli::codegen::cpu
