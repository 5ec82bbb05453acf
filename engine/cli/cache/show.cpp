#include <fmt/format.h>
#include <hone/error.h>

#include "backends/cubin.h"
#include "engine/cli/cache/actions.h"
#include "engine/cli/cache/machine_code.h"
#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

/// Gathers both forms at once.
class Page {
 public:
  void line(const std::string& name, const Value& value) {
    json_[name] = value;
    const bool is_text = value.kind() == Value::Kind::string;
    head_ += fmt::format("{:<12}{}\n", name, is_text ? value.as_string() : to_string(value));
  }
  void lines(const std::string& name, const std::vector<std::string>& items) {
    Value::List list;
    for (const std::string& item : items) {
      head_ += fmt::format("{:<12}{}\n", list.empty() ? name : "", item);
      list.emplace_back(printable(item));
    }
    json_[name] = std::move(list);
  }
  void section(const std::string& name, const Value& value, const std::string& text) {
    json_[name] = value;
    if (!text.empty()) body_ += fmt::format("\n--- {}\n{}", name, text);
  }
  void section(const std::string& name, const std::string& text) { section(name, printable(text), text); }

  Answer answer() const { return {json_, head_ + body_}; }

 private:
  Value::Object json_;
  std::string head_;
  std::string body_;
};

cache::EntryFile find_file(const Catalog& catalog, const std::string& key) {
  std::vector<cache::EntryFile> files = catalog.disk.list();
  std::erase_if(files, [&](const cache::EntryFile& file) { return !file.key.hex().starts_with(key); });
  if (files.size() == 1) return files[0];
  throw Error(files.empty() ? fmt::format("no entry in {} has the key '{}'; see 'hone cache ls'",
                                          catalog.disk.folder(), key)
                            : fmt::format("{} keys begin with '{}'; give more digits", files.size(), key));
}

std::vector<std::string> describe(const cache::Manifest& manifest) {
  std::vector<std::string> lines;
  for (const cache::Dependency& file : manifest) {
    using Base = cache::Dependency::Base;
    const std::string folder =
        file.base == Base::absolute
            ? ""
            : fmt::format("[{} folder {}] ", file.base == Base::user ? "include" : "compiler", file.folder);
    lines.push_back(
        fmt::format("{}{}: {}", folder, file.path, file.content ? file.content->hex() : "absent"));
  }
  return lines;
}

void add_binary(Page& page, const stored::Binary& binary) {
  page.line("config", Value::from_json(binary.config));
  page.lines("flags", binary.flags);
  page.section("source", binary.source);
  page.section("diagnostics", binary.diagnostics);
  if (!binary.artifact) return;
  const backend::Artifact& artifact = *binary.artifact;
  if (artifact.code.empty()) return page.line("code", "none: this compile tells the fields of structs");
  Resources resources;
  backend::read_cubin_resources(artifact.code, artifact.symbol, resources);
  if (resources.registers) page.line("registers", *resources.registers);
  page.section(artifact.listing.empty() ? "assembly" : "ptx",
               artifact.listing.empty() ? disassemble(artifact.code) : artifact.listing);
}

/// Empty for one that only follows from the others.
std::string name_of(const stored::Quantity& quantity) {
  using Kind = stored::Quantity::Kind;
  std::string argument = fmt::format("argument {}", quantity.position + 1);
  switch (quantity.kind) {
    case Kind::value: return argument;
    case Kind::dimension: return fmt::format("{}.shape[-{}]", argument, quantity.index);
    case Kind::stride: return fmt::format("{}.stride[-{}]", argument, quantity.index);
    case Kind::geometry:
      if (quantity.index >= 6) return "shared memory";
      return fmt::format("{}.{}", quantity.index < 3 ? "grid" : "block", "xyz"[quantity.index % 3]);
    case Kind::per_block:
    case Kind::selector: return "";
    default: return fmt::format("{} at byte {}", argument, quantity.index / 8);
  }
}

/// One line for each number of the shape, with its value in each launch that passed.
std::vector<std::string> describe(const stored::Certificate* certificate) {
  if (certificate == nullptr) return {"the winner has yet to be checked"};
  std::vector<std::string> lines;
  for (const auto& [quantities, launches] : certificate->passes) {
    for (std::size_t i = 0; i < quantities.size(); ++i) {
      std::vector<std::int64_t> values;
      for (const std::vector<std::int64_t>& launch : launches) {
        if (i < launch.size()) values.push_back(launch[i]);
      }
      const std::string name = name_of(quantities[i]);
      if (!name.empty()) lines.push_back(fmt::format("{}: {}", name, fmt::join(values, ", ")));
    }
  }
  if (!certificate->failures.empty())
    lines.push_back(fmt::format("failed checks at other sizes: {}", certificate->failures.size()));
  return lines;
}

void add_record(Page& page, const stored::Record& record) {
  page.lines("inputs", record.inputs);
  page.line("keys", record.traits.keys);
  page.line("aligned", record.traits.is_aligned);
  Value::List overlaps;
  for (const auto& overlap : record.traits.overlaps)
    overlaps.emplace_back(Value::List{overlap[0], overlap[1]});
  page.line("overlaps", overlaps);
  page.line("budget", Value::Object{{"trials", record.budget_trials},
                                    {"seconds", record.budget_seconds},
                                    {"complete", record.end == stored::Record::End::complete}});
  if (!record.is_of_op())
    page.lines("checked", describe(record.certificate_of(record.trials.front().config)));
  std::vector<Trial> trials;
  trials.reserve(record.trials.size());
  for (const stored::Trial& trial : record.trials)
    trials.push_back(trial.with(Config::from_json(trial.config)));
  page.section("ranking", to_list(trials), to_table(trials));
  page.section("source", record.source);
}

void add_variants(Page& page, const stored::Variants& variants) {
  page.line("config", Value::from_json(variants.config));
  Value::List list;
  std::string text;
  for (const stored::Variant& variant : variants.all) {
    Value::List facts;
    for (const std::string& fact : variant.facts) facts.emplace_back(printable(fact));
    list.emplace_back(Value::Object{{"facts", facts},
                                    {"gain", variant.gain},
                                    {"time_us", facts.empty() ? Value() : Value(variant.time_us)}});
    text += facts.empty()
                ? "no gain\n"
                : fmt::format("{:.2f} times as fast: {}\n", variant.gain, fmt::join(variant.facts, "; "));
  }
  page.section("variants", list, text);
}

void add_shipment(Page& page, const stored::Shipment& shipment) {
  const auto spell = [](const std::vector<stored::Shipment::Specialization>& all) {
    std::vector<std::string> lines;
    for (const stored::Shipment::Specialization& pairs : all) {
      std::string& line = lines.emplace_back();
      for (const auto& [name, value] : pairs)
        line += fmt::format("{}{} is {}", line.empty() ? "" : ", ", name, value);
    }
    return lines;
  };
  page.lines("general", spell(shipment.general));
  page.lines("tunable", spell(shipment.tunable));
}

}  // namespace

Answer show(const Catalog& catalog, const std::string& key) {
  const Item item = catalog.read(find_file(catalog, key));
  Page page;
  page.line("key", item.file.key.hex());
  page.line("kind", item.sort());
  page.line("size", item.file.size);
  if (const stored::Label* label = item.label()) {
    page.line("kernel", printable(label->kernel));
    page.line("file", printable(label->file));
    page.line("types", printable(label->types));
    page.line("device", printable(label->device));
    page.line("compiler", printable(item.result->tool));
    page.lines("headers", describe(item.result->manifest));
  }
  if (item.binary) add_binary(page, *item.binary);
  if (item.record) add_record(page, *item.record);
  if (item.variants) add_variants(page, *item.variants);
  if (item.shipment) add_shipment(page, *item.shipment);
  return page.answer();
}

}  // namespace hone::cli
