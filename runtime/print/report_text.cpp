// A report as a table, and as Graphviz source. Neither depends on the stream's locale or flags.
#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>

#include "graph/base/text.hpp"
#include "lazuli/inspect.hpp"

namespace lazuli {
namespace {

using graph::byte_size;
using graph::text;
using Row = std::vector<std::string>;

std::string kind_name(StepKind kind) {
  constexpr std::array names = {"kernel", "fft", "gemm", "random", "solver", "copy"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string with_decimals(double value, int decimals) {
  std::array<char, 400> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                       std::chars_format::fixed, decimals)
                             .ptr};
}

std::string duration(double seconds) {
  if (seconds < 1e-3) return with_decimals(seconds * 1e6, 1) + " us";
  return with_decimals(seconds * 1e3, 2) + " ms";
}

Row figures_of(const Step& step, std::size_t number, bool timed) {
  Row row{text(number), kind_name(step.kind), text(step.calls), byte_size(step.bytes_read),
          byte_size(step.bytes_written)};
  if (timed) {
    const double seconds = step.seconds.value_or(0);
    const auto moved = static_cast<double>(step.bytes_read + step.bytes_written);
    row.push_back(step.seconds ? duration(seconds) : "-");
    row.push_back(seconds > 0 ? with_decimals(moved / seconds / 1e9, 1) : "-");
  }
  return row;
}

/// Each row as a line of right-aligned cells, each followed by a gap.
std::vector<std::string> aligned_rows(const std::vector<Row>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines[i] += text(std::string(width - rows[i][column].size(), ' '), rows[i][column], "  ");
    }
  }
  return lines;
}

/// `words` from column `indent` on, broken at spaces to keep within 100 columns.
std::string wrapped(std::string_view words, std::size_t indent) {
  const std::size_t room = std::max<std::size_t>(100, indent + 40) - indent;
  std::string lines;
  while (words.size() > room) {
    const std::size_t space = words.rfind(' ', room);
    if (space == std::string_view::npos) break;
    lines += text(words.substr(0, space), "\n", std::string(indent + 2, ' '));
    words.remove_prefix(space + 1);
  }
  return text(lines, words, "\n");
}

std::string totals(const Report& report, bool timed) {
  std::size_t moved = 0;
  double seconds = 0;
  for (const Step& step : report.steps) {
    moved += step.bytes_read + step.bytes_written;
    seconds += step.seconds.value_or(0);
  }
  return text(report.steps.size(), report.steps.size() == 1 ? " step, " : " steps, ",
              byte_size(moved), " moved", timed ? " in " + duration(seconds) : "", ", peak memory ",
              byte_size(report.peak_bytes), "\n");
}

std::string dot_string(std::string_view label) {
  std::string quoted = "\"";
  for (const char c : label) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

std::string dot_nodes(const Report& report, std::optional<std::size_t> step) {
  std::string lines;
  for (std::size_t i = 0; i < report.nodes.size(); ++i) {
    const GraphNode& node = report.nodes[i];
    if (node.step != step) continue;
    const char* look = node.stored ? R"(, style=filled, fillcolor="#26619c", fontcolor=white)" : "";
    lines += text(step ? "    n" : "  n", i, " [label=", dot_string(node.label),
                  step ? look : R"(, style=filled, fillcolor="#e4e4e4")", "];\n");
  }
  return lines;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Report& report) {
  if (report.steps.empty()) return out << "nothing to run\n";
  const bool timed =
      std::ranges::any_of(report.steps, [](const Step& step) { return step.seconds.has_value(); });
  std::vector<Row> rows{{"step", "kind", "calls", "reads", "writes"}};
  if (timed) rows.front().insert(rows.front().end(), {"time", "GB/s"});
  for (const Step& step : report.steps) rows.push_back(figures_of(step, rows.size(), timed));

  const std::vector<std::string> lines = aligned_rows(rows);
  const std::string margin(lines.front().size(), ' ');
  std::string table = lines.front() + "computes\n";
  for (std::size_t i = 0; i < report.steps.size(); ++i) {
    const Step& step = report.steps[i];
    table += lines[i + 1] + wrapped(step.summary, margin.size());
    if (!step.route.empty()) table += margin + wrapped("route: " + step.route, margin.size());
    if (!step.reason.empty()) table += margin + wrapped("stored: " + step.reason, margin.size());
  }
  return out << table + totals(report, timed);
}

std::string Report::to_dot() const {
  std::string dot =
      "digraph plan {\n"
      "  graph [fontname=Helvetica, labeljust=l, style=\"rounded,filled\", color=\"#26619c\", "
      "fillcolor=\"#eef3fa\"];\n"
      "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\", fillcolor=white];\n";
  dot += dot_nodes(*this, std::nullopt);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const std::string label = text(i + 1, ": ", kind_name(step.kind),
                                   step.calls > 1 ? text(", ", step.calls, " calls") : "",
                                   step.seconds ? ", " + duration(*step.seconds) : "");
    dot += text("  subgraph cluster_", i + 1, " {\n    label=", dot_string(label), ";\n",
                dot_nodes(*this, i), "  }\n");
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::size_t input : nodes[i].inputs) dot += text("  n", input, " -> n", i, ";\n");
  }
  return dot + "}\n";
}

}  // namespace lazuli
