// Turns a JSON list of reports into a page, so that tests can draw more launches than they have time to tune.
#include <iostream>
#include <sstream>

#include "engine/cli/report/report.h"

int main() try {
  std::ostringstream json;
  json << std::cin.rdbuf();
  std::cout << hone::cli::to_page(hone::Value::from_json(json.str()).as_list());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
