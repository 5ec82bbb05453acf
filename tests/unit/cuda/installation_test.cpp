#include "backends/installation.h"

#include <dlfcn.h>

#include "support/testing.h"

using namespace hone::backend;
using namespace hone::testing;
namespace fs = std::filesystem;

TEST_CASE("a program in bin finds lib/hone") {
  CHECK(private_folder() == fs::weakly_canonical(HONE_PRIVATE_DIR));
}

TEST_CASE("a library finds the folder beside its real file, though the working directory has changed") {
  const TemporaryFolder root;
  fs::create_directories(root / "lib");
  fs::copy_file(HONE_INSTALLED_LIBRARY, root / "lib/real.so");
  fs::create_symlink("lib/real.so", root / "link.so");
  const fs::path before = fs::current_path();
  fs::current_path(root.path());
  void* library = dlopen("./link.so", RTLD_NOW);
  fs::current_path(before);
  REQUIRE(library != nullptr);
  fs::path folder;
  reinterpret_cast<void (*)(fs::path*)>(dlsym(library, "ask_private_folder"))(&folder);
  CHECK(folder == fs::canonical(root.path()) / "lib/hone");
}

TEST_CASE("a build id is the linker's where there is one") {
  CHECK(build_id(HONE_INSTALLED_LIBRARY) == "0123456789abcdef");
  CHECK(build_id("/proc/self/exe").size() == 40);
}

TEST_CASE("any other file is known by its content") {
  const TemporaryFolder root;
  CHECK(build_id(root / "missing") == "");
  CHECK(build_id(root.path()) == "");
  for (const std::string& content : {std::string("\177ELF\2"), std::string(3 << 20, 'x')}) {
    const std::string id = build_id(root.write("one", content));
    CHECK(id != "");
    CHECK(build_id(root.write("copy", content)) == id);
    CHECK(build_id(root.write("longer", content + "x")) != id);
    CHECK(build_id(root.write("changed", content.substr(0, content.size() - 1) + "y")) != id);
  }
}
