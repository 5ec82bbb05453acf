// Loading kernels.
#include <fmt/format.h>

#include "engine/capi/handles.h"
#include "engine/capi/status.h"

namespace hone::capi {
namespace {

LoadOptions load_options_from(const hone_load_option* given, std::size_t count) {
  LoadOptions options;
  for (const hone_load_option& option : need_array(given, count, "options")) {
    const std::string_view text = need_text(option.text, "option.text");
    switch (option.kind) {
      case HONE_LOAD_INCLUDE: options.includes.emplace_back(text); break;
      case HONE_LOAD_DEFINE: options.defines.emplace_back(text); break;
      case HONE_LOAD_FLAG: options.flags.emplace_back(text); break;
      case HONE_LOAD_DIRECTIVE: options.directives.emplace_back(text); break;
      case HONE_LOAD_LINK: options.link.emplace_back(text); break;
      case HONE_LOAD_SIGNATURE: options.signature = text; break;
      case HONE_LOAD_COMPILER: options.compiler = text; break;
      default: refuse_number("the kind of an option", option.kind, "HONE_LOAD_");
    }
  }
  return options;
}

Source source_from(std::span<const hone_file> files) {
  if (files.empty()) throw Misuse("there are no files; the first must have the kernel");
  Source source;
  for (const hone_file& file : files) {
    const std::string path(need_text(file.path, "file.path"));
    const std::span text = need_array(file.text, file.size, "file.text");
    if (!source.headers.try_emplace(path, text.begin(), text.end()).second)
      throw Misuse(fmt::format("two files have the path '{}'", path));
  }
  auto first = source.headers.extract(files[0].path);
  source.name = std::move(first.key());
  source.text = std::move(first.mapped());
  return source;
}

}  // namespace
}  // namespace hone::capi

using namespace hone::capi;

hone_status hone_load(const hone_engine* engine, const char* path, const char* name,
                      const hone_load_option* options, size_t option_count, hone_kernel** kernel) {
  return guarded(__func__, [&] {
    hone_kernel*& made = cleared(kernel, "kernel");
    made =
        new hone_kernel{need(engine, "engine")
                            .engine.load(std::filesystem::path(need_text(path, "path")),
                                         need_text(name, "name"), load_options_from(options, option_count))};
  });
}

hone_status hone_load_source(const hone_engine* engine, const hone_file* files, size_t file_count,
                             const char* name, const hone_load_option* options, size_t option_count,
                             hone_kernel** kernel) {
  return guarded(__func__, [&] {
    hone_kernel*& made = cleared(kernel, "kernel");
    made =
        new hone_kernel{need(engine, "engine")
                            .engine.load(source_from(need_array(files, file_count, "files")),
                                         need_text(name, "name"), load_options_from(options, option_count))};
  });
}

void hone_kernel_destroy(hone_kernel* kernel) { delete kernel; }

const char* hone_kernel_name(const hone_kernel* kernel) {
  return kernel != nullptr ? kernel->kernel.name().c_str() : nullptr;
}

const char* hone_kernel_parameter(const hone_kernel* kernel, size_t index) {
  return kernel != nullptr && index < kernel->parameters.size() ? kernel->parameters[index].c_str() : nullptr;
}
