#include "table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <sstream>

#include "frontend/types/text.h"

namespace hone::bench {
namespace {

struct Row {
  int line = 0;
  std::vector<std::string> fields;
};

[[noreturn]] void fail(const std::filesystem::path& path, int line, const std::string& fault) {
  throw std::runtime_error(fmt::format("{}:{}: {}", path.string(), line, fault));
}

/// Leaves out blank lines, and blanks around a field.
std::vector<Row> read_rows(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("{}: cannot be read", path.string()));
  std::ostringstream content;
  content << file.rdbuf() << '\n';
  const detail::Text read = detail::read_text(content.view());
  if (!read.problem.empty()) throw std::runtime_error(fmt::format("{}: {}", path.string(), read.problem));
  const std::string_view text = read.content;

  std::vector<Row> rows;
  int line = 1;
  Row row{line};
  std::string field;
  bool in_quotes = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\n') ++line;
    if (letter == '"' && in_quotes && text[i + 1] == '"') {
      field += text[i++];
    } else if (letter == '"' && (in_quotes || field.empty())) {
      in_quotes = !in_quotes;
    } else if (!in_quotes && (letter == ',' || letter == '\n')) {
      field.erase(field.find_last_not_of(" \t\r") + 1);
      row.fields.push_back(std::exchange(field, {}));
      if (letter == ',') continue;
      if (row.fields.size() > 1 || !row.fields[0].empty()) rows.push_back(std::move(row));
      row = {line};
    } else if (letter != ' ' || !field.empty()) {
      field += letter;
    }
  }
  if (in_quotes) fail(path, row.line, "a quote is never closed");
  return rows;
}

template <class Number>
std::optional<Number> parse(const std::string& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

/// Sorts numbers by size, and before text.
using Cell = std::variant<double, std::string>;

Cell cell_of(const std::string& text) {
  const std::optional<double> number = parse<double>(text);
  return number ? Cell(*number) : Cell(text);
}

Value value_of(const Cell& cell) {
  const double* number = std::get_if<double>(&cell);
  if (number == nullptr) return std::get<std::string>(cell);
  const bool is_whole = std::abs(*number) < 0x1p63 && *number == std::floor(*number);
  return is_whole ? Value(static_cast<std::int64_t>(*number)) : Value(*number);
}

}  // namespace

Table Table::read(const std::filesystem::path& path) {
  std::vector<Row> rows = read_rows(path);
  if (rows.empty()) fail(path, 1, "the file is empty; expected the parameters, then status and time_ms");
  const Row header = rows.front();
  rows.erase(rows.begin());
  const auto column = [&](const std::string& title) {
    const auto found = std::ranges::find(header.fields, title);
    if (found == header.fields.end()) fail(path, header.line, fmt::format("no column is named '{}'", title));
    return static_cast<std::size_t>(found - header.fields.begin());
  };
  const std::size_t status = column("status");
  const std::size_t time = column("time_ms");
  if (status == 0 || time < status)
    fail(path, header.line, "expected the parameters, then status, then time_ms");

  std::vector<std::map<Cell, std::uint32_t>> indices(status);
  for (const Row& row : rows) {
    if (row.fields.size() != header.fields.size()) {
      fail(path, row.line,
           fmt::format("{} fields, but the header has {}", row.fields.size(), header.fields.size()));
    }
    for (std::size_t i = 0; i < status; ++i) indices[i].try_emplace(cell_of(row.fields[i]));
  }
  Table table{path.stem().string()};
  for (std::size_t i = 0; i < status; ++i) {
    std::vector<Value>& values = table.dimensions.emplace_back(Search::Dimension{header.fields[i]}).values;
    for (auto& [cell, index] : indices[i]) {
      index = static_cast<std::uint32_t>(values.size());
      values.push_back(value_of(cell));
    }
  }

  for (const Row& row : rows) {
    Search::Point point(status);
    for (std::size_t i = 0; i < status; ++i) point[i] = indices[i].at(cell_of(row.fields[i]));
    std::optional<double> microseconds;
    if (row.fields[status] == "ok") {
      microseconds = 1000 * parse<double>(row.fields[time]).value_or(0);
      if (*microseconds <= 0)
        fail(path, row.line, fmt::format("time_ms is '{}'; expected a positive number", row.fields[time]));
      if (table.best_time == 0 || *microseconds < table.best_time) table.best_time = *microseconds;
    }
    if (!table.times.emplace(std::move(point), microseconds).second)
      fail(path, row.line, "an earlier row has the same config");
  }
  if (table.best_time == 0) fail(path, header.line, "no row has the status 'ok'");
  return table;
}

std::optional<std::size_t> Table::rules_out(const Search::Point& point) const {
  const auto after = times.lower_bound(point);
  if (after != times.end() && after->first == point) return std::nullopt;
  // The rows on either side share the longest prefix with it.
  const auto shared = [&](const auto& row) {
    return static_cast<std::size_t>(std::ranges::mismatch(point, row->first).in1 - point.begin());
  };
  return 1 + std::max(after == times.end() ? 0 : shared(after),
                      after == times.begin() ? 0 : shared(std::prev(after)));
}

bool Table::has_parameters_of(const Table& other) const {
  return std::ranges::equal(dimensions, other.dimensions, {}, &Search::Dimension::name,
                            &Search::Dimension::name);
}

std::optional<Search::Point> Table::translate(const Table& other, const Search::Point& point) const {
  Search::Point own;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const std::vector<Value>& values = dimensions[i].values;
    const auto found = std::ranges::find(values, other.dimensions[i].values[point[i]]);
    if (found == values.end()) return std::nullopt;
    own.push_back(static_cast<std::uint32_t>(found - values.begin()));
  }
  return own;
}

}  // namespace hone::bench
