// LAZULI_DUMP: what each pass has made, on standard error. The variable is `all`, or the names of
// some passes with commas between, as in LAZULI_DUMP=fuse,schedule.
#pragma once

#include <string>
#include <string_view>

namespace lazuli::graph {

bool is_dumped(std::string_view pass);
void write_dump(std::string_view pass, std::string_view listing);

/// Ends a pass: dumps its result if that is wanted, and checks it. Every pass's result type has a
/// `to_string` and a `verify`. The dump comes first, to show what a failed check speaks of.
template <class Result>
Result checked(std::string_view pass, Result result) {
  if (is_dumped(pass)) write_dump(pass, to_string(result));
  verify(result);
  return result;
}

/// While one lives, this thread dumps the named passes into it, whatever LAZULI_DUMP says.
class DumpCapture {
 public:
  explicit DumpCapture(std::string its_passes);
  DumpCapture(const DumpCapture&) = delete;
  DumpCapture& operator=(const DumpCapture&) = delete;
  ~DumpCapture();

  const std::string passes;
  std::string listing;

 private:
  DumpCapture* outer_;
};

}  // namespace lazuli::graph
