// Examines a launch, and gives its report as text, JSON or a page.
#pragma once

#include <hone/engine.h>

#include <span>

#include "engine/cli/report/findings.h"

namespace hone::cli {

/// What an engine has done between two of its `stats`.
Stats since(const Stats& before, const Stats& now);

/// Compiles and tunes as a launch would, and then measures on copies. The caller's memory is left alone.
Report examine(const Engine& engine, const Kernel& kernel, std::span<const Argument> arguments);

/// The object that `--json` prints.
Value to_value(const Report& report);
/// The same on one line.
std::string to_json(const Report& report);
/// A few lines for a person to read.
std::string to_summary(const Report& report);
/// What tells a report from any other page.
constexpr std::string_view page_opening = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="hone">)";
/// One self-contained HTML page. Each report is what `to_value` gave, in this process or another, or for a
/// launch that failed an object with `kernel`, `label` and `error`.
std::string to_page(std::span<const Value> reports);

/// A tuning's trials, as JSON.
Value to_list(const std::vector<Trial>& trials);
/// The fastest of them, the default and every rejected config, for a person to read.
std::string to_table(const std::vector<Trial>& trials);

}  // namespace hone::cli
