#include "engine/cli/report/report.h"

namespace hone::cli {

std::string to_page(std::span<const Value> reports) {
  std::string page = "<!doctype html>\n<meta charset=\"utf-8\">\n<title>hone report</title>\n<pre>";
  for (const char c : to_string(Value(Value::List(reports.begin(), reports.end()))))
    page += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  return page + "</pre>\n";
}

}  // namespace hone::cli
