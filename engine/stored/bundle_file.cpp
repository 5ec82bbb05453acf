#include "engine/stored/bundle_file.h"

#include <fmt/format.h>
#include <hone/error.h>

#include "cache/format/bundle.h"
#include "frontend/types/staged_file.h"

namespace hone::detail {
namespace {

template <class Action>
void stage(const std::filesystem::path& path, const Action& action) {
  try {
    StagedFile staged(path);
    action(staged);
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace

BundleFile::BundleFile(std::filesystem::path path) : path_(std::move(path)) {
  check_replaceable(path_, cache::bundle_magic, "a bundle");
  stage(path_, [](StagedFile&) {});
}

void BundleFile::write(std::string_view bytes) const {
  stage(path_, [&](StagedFile& staged) {
    staged.write({bytes});
    staged.commit();
  });
}

}  // namespace hone::detail
