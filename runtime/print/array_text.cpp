// Arrays as NumPy's `print` lays them out. Only the elements that are shown leave the device.
#include <algorithm>
#include <ostream>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "graph/lazy/node.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/rearrange.hpp"
#include "runtime/print/numbers.hpp"

namespace lazuli {
namespace {

using Words = std::vector<std::string>;

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 75;

/// `x` without the middle of each long axis, if it is large.
Array shown_part(const Array& x) {
  if (x.size() <= most_shown_whole) return x;
  Array part = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t last_items = x.shape(axis) - edge_items;
    if (last_items <= edge_items) continue;
    part = concatenate({graph::sliced(part, axis, 0, edge_items),
                        graph::sliced(part, axis, last_items, edge_items)},
                       axis);
  }
  return part;
}

template <class N>
Words integer_words(const Array& x) {
  Words words;
  std::size_t width = x.dtype() == boolean && x.ndim() > 0 ? std::size("False") - 1 : 0;
  for (const N value : x.to_vector<N>()) {
    const char* truth = value != 0 ? "True" : "False";
    words.push_back(x.dtype() == boolean ? truth : graph::text(value));
    width = std::max(width, words.back().size());
  }
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

Words complex_words(const Array& x) {
  std::vector<double> re, im;
  for (const std::complex<double> value : x.to_vector<std::complex<double>>()) {
    re.push_back(value.real());
    im.push_back(value.imag());
  }
  const DType part = graph::real_type(x.dtype());
  Words words = runtime::print::aligned_floats(re, part);
  Words imaginary = runtime::print::aligned_floats(im, part, true);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t end = imaginary[i].find_last_not_of(' ') + 1;
    words[i].append(imaginary[i], 0, end).append(1, 'j').append(imaginary[i], end);
  }
  return words;
}

Words words_of(const Array& x) {
  if (x.dtype() == uint64) return integer_words<std::uint64_t>(x);
  if (!graph::is_inexact(x.dtype())) return integer_words<std::int64_t>(x);
  if (x.ndim() == 0)
    return {runtime::print::lone_number(x.item<std::complex<double>>(), x.dtype())};
  if (is_complex(x.dtype())) return complex_words(x);
  return runtime::print::aligned_floats(x.to_vector<double>(), x.dtype());
}

/// Puts brackets and line breaks round the words of the part that is shown.
class Layout {
 public:
  explicit Layout(const Array& x) : whole_(x.shape()) {
    const Array part = shown_part(x);
    shown_ = part.shape();
    words_ = words_of(part);
  }

  std::string text() && {
    if (whole_.size() == 0) return words_.front();
    put_axis(0);
    return std::move(text_);
  }

 private:
  void put_axis(int axis) {
    const auto rank = static_cast<int>(whole_.size());
    text_ += '[';
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      if (i == edge_items && shown_[axis] != whole_[axis]) put_item(axis, i, "...");
      put_item(axis, i, axis + 1 == rank ? words_[next_++] : "");
      if (axis + 1 < rank) put_axis(axis + 1);
    }
    text_ += ']';
  }

  void put_item(int axis, std::int64_t position, const std::string& word) {
    const auto indent = static_cast<std::size_t>(axis) + 1;
    const std::size_t axes_within = whole_.size() - indent;
    if (position > 0) {
      const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
      if (axes_within == 0 && column + 1 + word.size() + indent <= line_width) {
        text_ += ' ';
      } else {
        text_.erase(text_.find_last_not_of(' ') + 1);
        text_.append(std::max<std::size_t>(axes_within, 1), '\n').append(indent, ' ');
      }
    }
    text_ += word;
  }

  Shape whole_, shown_;
  Words words_;
  std::size_t next_ = 0;
  std::string text_;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Array& array) {
  if (array.size() == 0) return out << "[]";
  if (!graph::node_of(array)->reads_file) eval(array);  // a file may not fit
  return out << Layout(array).text();
}

}  // namespace lazuli
