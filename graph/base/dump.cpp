#include "graph/base/dump.hpp"

#include <cstdio>
#include <utility>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"

namespace lazuli::graph {
namespace {

constinit thread_local DumpCapture* capture = nullptr;

}  // namespace

bool is_dumped(std::string_view pass) {
  // Never destroyed, since a global's destructor may evaluate.
  static const auto* const setting = new std::string(environment("LAZULI_DUMP").value_or(""));
  const std::string& passes = capture != nullptr ? capture->passes : *setting;
  if (passes.empty()) return false;
  return passes == "all" || text(',', passes, ',').find(text(',', pass, ',')) != std::string::npos;
}

void write_dump(std::string_view pass, std::string_view listing) {
  const std::string section = text("== ", pass, '\n', listing);
  if (capture != nullptr) {
    capture->listing += section;
  } else {
    std::fputs(section.c_str(), stderr);  // one write, so that threads' dumps do not mix
  }
}

DumpCapture::DumpCapture(std::string its_passes)
    : passes(std::move(its_passes)), outer_(std::exchange(capture, this)) {}

DumpCapture::~DumpCapture() { capture = outer_; }

}  // namespace lazuli::graph
