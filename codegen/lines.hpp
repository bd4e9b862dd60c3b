// Source text, indented by its braces.
#pragma once

#include <string>
#include <string_view>

#include "graph/base/text.hpp"

namespace lazuli::codegen {

using graph::text;

class Lines {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    (graph::append(text_, parts), ...);
    text_ += '\n';
  }
  void append(const Lines& other) { text_ += other.text_; }
  bool empty() const { return text_.empty(); }

  std::string indented() const;

 private:
  std::string text_;
};

}  // namespace lazuli::codegen
