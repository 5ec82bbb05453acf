#include "engine/cli/input/launch_file.h"

#include <fmt/ranges.h>
#include <hone/error.h>

#include "engine/cli/input/braces.h"
#include "engine/cli/input/files.h"
#include "engine/cli/input/scanner.h"
#include "engine/cli/input/usage_error.h"
#include "frontend/source/lexer.h"
#include "frontend/types/home.h"
#include "frontend/types/text.h"

namespace hone::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t format_version = 1;

/// Takes the members of a JSON object one by one.
class ObjectReader {
 public:
  ObjectReader(const Value& value, std::string_view what) {
    if (value.kind() != Value::Kind::object) throw Error(fmt::format("{} must be a JSON object", what));
    rest_ = value.as_object();
  }

  /// Null if it is not there.
  Value take(const char* name, Value::Kind kind, std::string_view wanted) {
    known_.emplace_back(name);
    const auto member = rest_.extract(name);
    if (member && !member.mapped().is_null() && member.mapped().kind() != kind)
      throw Error(fmt::format("\"{}\" must be {}", name, wanted));
    return member ? member.mapped() : Value();
  }

  std::string text(const char* name) {
    const Value value = take(name, Value::Kind::string, "a string");
    return value.is_null() ? "" : value.as_string();
  }

  std::vector<std::string> texts(const char* name, std::string_view wanted = "a list of strings") {
    std::vector<std::string> all;
    const Value list = take(name, Value::Kind::list, wanted);
    if (list.is_null()) return all;
    for (const Value& item : list.as_list()) {
      if (item.kind() != Value::Kind::string) throw Error(fmt::format("\"{}\" must be {}", name, wanted));
      all.push_back(item.as_string());
    }
    return all;
  }

  Value::Object object(const char* name) {
    const Value value = take(name, Value::Kind::object, "an object");
    return value.is_null() ? Value::Object() : value.as_object();
  }

  std::optional<std::array<std::int64_t, 3>> extent(const char* name) {
    constexpr std::string_view wanted = "a list of one to three integers";
    const Value list = take(name, Value::Kind::list, wanted);
    if (list.is_null()) return std::nullopt;
    const Value::List& items = list.as_list();
    if (items.empty() || items.size() > 3 ||
        std::ranges::count(items, Value::Kind::integer, &Value::kind) != std::ssize(items))
      throw Error(fmt::format("\"{}\" must be {}", name, wanted));
    std::array<std::int64_t, 3> numbers{1, 1, 1};
    std::ranges::transform(items, numbers.begin(), &Value::as_int);
    return numbers;
  }

  const Value::Object& rest() const { return rest_; }
  const std::vector<std::string>& known() const { return known_; }

  /// A mistyped name would silently change the launch.
  void refuse_others(std::vector<std::string> also_known = {}) const {
    if (rest_.empty()) return;
    also_known.insert(also_known.end(), known_.begin(), known_.end());
    throw Error(fmt::format("there is no member {}, only: {}", Value(rest_.begin()->first).to_json(),
                            fmt::join(also_known, ", ")));
  }

 private:
  Value::Object rest_;
  std::vector<std::string> known_;
};

class LineReader {
 public:
  explicit LineReader(fs::path folder) : folder_(std::move(folder)) {}

  void read(std::string_view line, const std::string& origin, std::vector<LaunchSpec>& launches) {
    const Value value = Value::from_json(line);
    if (!lines_.insert(value).second) return;
    ObjectReader members(value, "a line");
    const Value version = members.take("version", Value::Kind::integer, "an integer");
    if (version.is_null()) throw Error(fmt::format("a line needs \"version\": {}", format_version));
    if (version.as_int() != format_version) {
      throw Error(fmt::format("this is version {} of the format, and this release of hone reads only {}",
                              version.as_int(), format_version));
    }
    constexpr std::string_view words = R"(a list of strings such as "n=4096")";
    const std::vector<std::string> arguments = members.texts("arguments", words);
    LaunchSpec launch{.origin = origin,
                      .variables = parse_named_values(members.texts("variables", words), folder_),
                      .skip = members.text("skip")};
    if (const std::string word = members.text("specialize"); !word.empty()) {
      if (word != "auto" && word != "off") throw Error(R"("specialize" must be "auto" or "off")");
      launch.specialize = word == "auto" ? Specialize::automatic : Specialize::off;
    }
    if (const Value op = members.take("op", Value::Kind::object, "an object"); !op.is_null())
      launch.op = read_op(op);
    if (!launch.skip.empty()) {
      launch.kernel = std::make_shared<const KernelSpec>(KernelSpec{.name = members.text("kernel")});
      return launches.push_back(std::move(launch));
    }
    std::shared_ptr<const KernelSpec>& kernel = kernels_[members.rest()];
    if (!kernel) kernel = read_kernel(members.rest(), &members.known());
    launch.kernel = kernel;
    for (const std::vector<std::string>& chosen : expand_braces(arguments)) {
      if (launches.size() == max_launches)
        throw Error(fmt::format("there are over {} launches", max_launches));
      launch.arguments = parse_named_values(chosen, folder_);
      launches.push_back(launch);
    }
  }

 private:
  fs::path path_of(const std::string& text) const { return folder_ / detail::expand_home(text); }

  std::vector<fs::path> paths_of(const std::vector<std::string>& texts) const {
    std::vector<fs::path> paths;
    paths.reserve(texts.size());
    for (const std::string& text : texts) paths.push_back(path_of(text));
    return paths;
  }

  static OpSpec read_op(const Value& value) {
    ObjectReader members(value, "\"op\"");
    OpSpec op{members.text("name"), Config::from_json(Value(members.object("config")).to_json())};
    members.refuse_others();
    if (op.name.empty()) throw Error(R"("op" needs a "name")");
    return op;
  }

  Source read_source(const Value& value) const {
    ObjectReader members(value, "\"source\"");
    const std::string name = members.text("name"), text = members.text("text");
    if (name.empty() || text.empty()) throw Error(R"("source" needs a "name", and the file of its "text")");
    Source source{name, read_bytes(path_of(text), frontend::max_source_bytes)};
    for (const auto& [header, file] : members.object("headers"))
      source.headers[header] = read_bytes(path_of(file.as_string()), frontend::max_source_bytes);
    members.refuse_others();
    return source;
  }

  /// `of_line` are the other members that a line may have. It is null for a reference.
  std::shared_ptr<const KernelSpec> read_kernel(const Value& value,
                                                const std::vector<std::string>* of_line) const {
    ObjectReader members(value, "\"reference\"");
    KernelSpec kernel{.name = members.text("kernel")};
    const std::string file = members.text("file");
    const Value source = members.take("source", Value::Kind::object, "an object");
    kernel.load = {.includes = paths_of(members.texts("includes")),
                   .defines = members.texts("defines"),
                   .flags = members.texts("flags"),
                   .directives = members.texts("directives"),
                   .signature = members.text("signature"),
                   .compiler = members.text("compiler"),
                   .link = paths_of(members.texts("link"))};
    for (const auto& [name, option] : members.object("options")) kernel.options[name] = option;
    if (const Value config = members.take("config", Value::Kind::object, "an object"); !config.is_null())
      kernel.config = Config::from_json(config.to_json());
    kernel.grid = members.extent("grid");
    kernel.block = members.extent("block");
    if (const Value shared = members.take("shared", Value::Kind::integer, "an integer"); !shared.is_null())
      kernel.shared = shared.as_int();
    const Value reference =
        of_line != nullptr ? members.take("reference", Value::Kind::object, "an object") : Value();
    members.refuse_others(of_line != nullptr ? *of_line : std::vector<std::string>());
    if (kernel.name.empty()) throw Error(R"(the name of the "kernel" is missing)");
    if (file.empty() == source.is_null()) throw Error(R"(a kernel needs either a "file" or a "source")");
    if (!file.empty()) kernel.file = path_of(file);
    if (!source.is_null()) kernel.source = read_source(source);
    if (!reference.is_null()) kernel.reference = read_kernel(reference, nullptr);
    Value::Object identity = value.as_object();
    for (const char* name : {"grid", "block", "shared"}) {
      if (identity.contains(name) && !identity[name].is_null()) identity[name] = true;
    }
    kernel.identity = Value(identity).to_json() + folder_.string();
    return std::make_shared<const KernelSpec>(std::move(kernel));
  }

  const fs::path folder_;
  std::set<Value> lines_;
  std::map<Value, std::shared_ptr<const KernelSpec>> kernels_;
};

}  // namespace

std::vector<LaunchSpec> parse_launch_file(std::string_view bytes, const fs::path& file) {
  const detail::Text text = detail::read_text(bytes);
  if (!text.problem.empty()) throw Error(fmt::format("{}: {}", file.string(), text.problem));
  std::error_code unused;
  // Its paths were written for where it really is.
  LineReader reader(
      (fs::is_symlink(file, unused) && fs::is_regular_file(file, unused) ? fs::canonical(file) : file)
          .parent_path());
  std::vector<LaunchSpec> launches;
  std::string_view rest = text.content;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string_view line = rest.substr(0, end), start = Scanner(line).rest();
    rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
    if (start.empty() || start.starts_with("//")) continue;
    const std::string origin = fmt::format("{}:{}", file.string(), number);
    try {
      reader.read(line, origin, launches);
    } catch (const std::runtime_error& error) {
      std::string cause = error.what();
      // The parser of JSON has seen only this line.
      constexpr std::string_view first_line = "line 1, ";
      if (const std::size_t at = cause.find(first_line); at != std::string::npos) {
        cause.erase(at, first_line.size());
        cause += ". Each line must be one whole JSON object";
      }
      throw Error(fmt::format("{}: {}", origin, cause));
    }
  }
  return launches;
}

std::vector<LaunchSpec> read_launch_file(const fs::path& file) {
  const fs::path path = detail::expand_home(file);
  return parse_launch_file(read_bytes(path, max_launch_file_bytes), path);
}

}  // namespace hone::cli
