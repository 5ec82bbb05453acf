// Which files a compile is said to depend on.
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "support.h"

using namespace hone::testing;
namespace fs = std::filesystem;

namespace {

using Probes = std::map<std::string, std::optional<std::string>>;

/// Two include folders, a and b.
struct Project {
  TemporaryFolder root;
  CompileResult result;

  /// The probes under the root, by their path from it. Those for the prelude are left out.
  Probes compile(const std::string& text, const std::vector<std::string>& folders = {"a", "b"},
                 std::vector<std::string> flags = {}) {
    CompileRequest request = request_for(text + "\n__global__ void k() {}");
    for (const std::string& folder : folders) request.include_folders.push_back(root / folder);
    request.flags = std::move(flags);
    result = compiler().compile(request);
    const std::string prefix = root.path().string() + "/";
    Probes probes;
    for (const FileProbe& probe : result.probes) {
      CHECK(probe.path.starts_with('/'));
      if (probe.path.starts_with(prefix) && !contains(probe.path.substr(prefix.size()), "/hone/")) {
        CHECK(probes.emplace(probe.path.substr(prefix.size()), probe.content).second);
      }
    }
    return probes;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Project, "headers that were read, and places where one was not") {
  root.write("b/outer.h", "#include <inner.h>\n");
  root.write("b/inner.h", "");
  root.write("b/unrelated.h", "");
  CHECK(
      compile("#include \"outer.h\"") ==
      Probes{{"a/outer.h", {}}, {"a/inner.h", {}}, {"b/outer.h", "#include <inner.h>\n"}, {"b/inner.h", ""}});
  CHECK(result.artifact);
}

TEST_CASE_FIXTURE(Project, "a refused compile has its probes too") {
  CHECK(compile("#include <no/such.h>") == Probes{{"a/no/such.h", {}}, {"b/no/such.h", {}}});
  CHECK(!result.artifact);
  CHECK(contains(result.diagnostics, "no/such.h"));
  for (const std::string& folder : cuda::describe_compiler().system_folders) {
    CHECK(std::ranges::count(result.probes, folder + "/no/such.h", &FileProbe::path) == 1);
  }
}

TEST_CASE_FIXTURE(Project, "__has_include depends on presence and on absence") {
  root.write("a/yes.h", "1");
  CHECK(compile("#if !__has_include(<yes.h>) || __has_include(\"no.h\")\n#error\n#endif") ==
        Probes{{"a/yes.h", "1"}, {"a/no.h", {}}, {"b/no.h", {}}});
  CHECK(result.artifact);
}

TEST_CASE_FIXTURE(Project, "paths begin with the folder as given, and keep their dots and links") {
  root.write("real/in/linked.h", "#include \"../up.h\"\n");
  root.write("real/up.h", "// up");
  root.write("odd name,=/up.h", "#error the link was not followed");
  fs::create_directory_symlink(root / "real/in", root / "odd name,=/link");
  CHECK(compile("#include <link/linked.h>", {"real/../odd name,=/"}) ==
        Probes{{"real/../odd name,=/link/linked.h", "#include \"../up.h\"\n"},
               {"real/../odd name,=/link/../up.h", "// up"}});
  CHECK(result.artifact);
}

TEST_CASE_FIXTURE(Project, "a header that is skipped as already included still counts under each name") {
  for (const std::string text :
       {"#pragma once\nstruct Once {};\n", "#ifndef G\n#define G\nstruct Once {};\n#endif\n"}) {
    root.write("a/once.h", text);
    if (!fs::exists(root / "a/alias.h")) fs::create_symlink("once.h", root / "a/alias.h");
    CHECK(compile("#include <once.h>\n#include <alias.h>\n#include <../a/once.h>") ==
          Probes{{"a/once.h", text}, {"a/alias.h", text}, {"a/../a/once.h", text}});
    CHECK(result.artifact);
  }
}

TEST_CASE_FIXTURE(Project, "a folder, a pipe or a broken link is no header") {
  for (const char* name : {"folder.h", "pipe.h", "broken.h"}) root.write(std::string("b/") + name, "");
  fs::create_directories(root / "a/folder.h");
  REQUIRE(mkfifo((root / "a/pipe.h").c_str(), 0600) == 0);
  fs::create_symlink("nowhere", root / "a/broken.h");
  CHECK(compile("#include <folder.h>\n#include <pipe.h>\n#include <broken.h>") == Probes{{"a/folder.h", {}},
                                                                                         {"a/pipe.h", {}},
                                                                                         {"a/broken.h", {}},
                                                                                         {"b/folder.h", ""},
                                                                                         {"b/pipe.h", ""},
                                                                                         {"b/broken.h", ""}});
  CHECK(result.artifact);
}

TEST_CASE_FIXTURE(Project, "headers named by an absolute path or a flag count") {
  const std::string absolute = root.write("c/absolute.h", "// 1");
  const std::string first = root.write("c/first.h", "// 2");
  CHECK(compile("#include \"" + absolute + "\"", {}, {"--pre-include=" + first}) ==
        Probes{{"c/absolute.h", "// 1"}, {"c/first.h", "// 2"}});
}

TEST_CASE_FIXTURE(Project, "each compile reads the files anew") {
  for (const std::string value : {"1", "2"}) {
    root.write("a/value.h", "#pragma once\n#define VALUE " + value);
    compile("#include <value.h>\nstatic_assert(VALUE == " + value + ");");
    CHECK(result.artifact);
  }
}

TEST_CASE_FIXTURE(Project, "the working directory plays no part") {
  root.write("here/stray.h", "");
  root.write("here/test.cu", "");
  const fs::path before = fs::current_path();
  fs::current_path(root / "here");
  const Probes probes = compile("#if __has_include(\"stray.h\")\n#error\n#endif", {}, {"-lineinfo", "-I."});
  CHECK(fs::current_path() == fs::canonical(root / "here"));
  fs::current_path(before);
  CHECK(probes.empty());
  REQUIRE(result.artifact);
  CHECK(!contains(result.artifact->code, root.path().string()));
}

TEST_CASE_FIXTURE(Project, "include folders come before hone's headers, and those before the toolkit's") {
  const Probes probes = compile("#include <float.h>\nstatic_assert(FLT_RADIX == 2);");
  CHECK(!probes.at("a/float.h"));
  CHECK(!probes.at("b/float.h"));
  CHECK(result.artifact);
  for (const FileProbe& probe : result.probes) CHECK(probe.path.starts_with(root.path().string()));

  root.write("b/float.h", "#define MINE 1");
  root.write("b/cuda_fp16.h", "#define ALSO_MINE 1");
  compile("#include <float.h>\n#include <cuda_fp16.h>\nstatic_assert(MINE && ALSO_MINE);");
  CHECK(result.artifact);
}

TEST_CASE_FIXTURE(Project, "the toolkit's headers are probes under its system folder") {
  compile("#include <cuda_fp16.h>");
  const std::string path = cuda::describe_compiler().system_folders.at(0) + "/cuda_fp16.h";
  const auto probe = std::ranges::find(result.probes, path, &FileProbe::path);
  REQUIRE(probe != result.probes.end());
  CHECK((probe->content == read_file(path)));
}
