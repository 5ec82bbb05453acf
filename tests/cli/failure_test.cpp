#include "workspace.h"

namespace hone::testing {
namespace {

TEST_CASE("wrong usage gives status 2, and touches nothing") {
  const Workspace workspace;
  const auto before = workspace.files();
  workspace.hone("").check_failure(2, {"subcommand", "hone --help"});
  workspace.hone("walk").check_failure(2, {"walk"});
  workspace.hone("run axpy.cu").check_failure(2, {"KERNEL", "hone run --help"});
  const std::pair<const char*, const char*> rows[] = {
      {"", "missing 'n'"},
      {"n", "NAME=VALUE"},
      {"n=four", "n=four"},
      {"n=4 n=4", "'n' is given twice"},
      {"n=4 m=4", "axpy(y, x, a, n) takes no argument 'm'"},
      {"n=4 --fast", "--fast"},
      {"n=4 --device tpu", "'tpu'"},
      {"n=4 --device", "--device"},
      {"n=4 --set SPEED=1", "SPEED"},
      {"n=4 --set 'SPEED=[1'", "SPEED=[1"},
      {"n=4 --save out.npy", "NAME=FILE"},
      {"n=4 --save z=out.npy", "'z'"},
      {"n=4 --save n=out.npy", "no tensor"},
      {"n=4 --save y=@out.npy", "leave out the @"},
      {"n=4 --save y=out.npy --report ./out.npy", "both name"},
      {"n=4 --save y=out.npy --save x=./out.npy", "twice"}};
  for (const auto& [arguments, cause] : rows) {
    workspace.hone(std::string("run axpy.cu axpy 'y=f32[4]' 'x=f32[4]' a=1 ") + arguments)
        .check_failure(2, {cause});
  }
  CHECK(workspace.files() == before);
}

TEST_CASE("bad input gives status 1, and leaves cache and files as they were") {
  const Workspace workspace;
  workspace.save("x.npy", std::vector<float>(4, 1));
  workspace.write("cut.npy", read_file(workspace / "x.npy").substr(0, 130));
  workspace.write("bad.json", R"({"num_warps": "many"})");
  workspace.write("broken.cu",
                  "#pragma hone grid 1\n#pragma hone block 1\n__global__ void k(float* y) { *y = oops; }");
  workspace.write("bare.cu", "__global__ void k(float* y) {}");
  workspace.hone("run bare.cu k 'y=f32[4]'").check_failure(1, {"has no grid", "--directive 'grid ...'"});
  const std::string axpy = "run axpy.cu axpy 'y=f32[4]' a=1 n=4 --save y=out.npy --json ";
  workspace.hone(axpy + "x=@x.npy").json();
  workspace.write("out.npy", "an earlier result");
  workspace.write("own.html", "<!doctype html>\n<title>A page of one's own</title>");
  std::filesystem::create_symlink("axpy.cu", workspace / "link.npy");
  const auto before = workspace.files();

  const std::pair<const char*, const char*> rows[] = {
      {"x=@absent.npy", "argument 'x': cannot read absent.npy"},
      {"x=@cut.npy", "cut.npy: it is truncated"},
      {"'x=f64[4]'", "f64"},
      {"x=3", "'x'"},
#ifndef HONE_SANITIZED  // A sanitizer's `new` ends the program, and throws nothing.
      {"'x=u8[0x7000000000000000]'", "argument 'x' does not fit in memory"},
#endif
      {"x=@x.npy --config bad.json", "bad.json"},
      {"x=@x.npy --directive 'gird 1'", "gird"},
      {"x=@x.npy --device cuda:200", "cuda:200"},
      {"x=@x.npy --save x=absent/x.npy", "folder does not exist"},
      {"x=@x.npy --save x=cache", "directory"},
      {"x=@x.npy --save x=axpy.cu", "axpy.cu is not a .npy file"},
      {"x=@x.npy --save x=link.npy", "link.npy is not a .npy file"},
      {"x=@x.npy --report own.html", "own.html is not a report"},
      {"x=@x.npy >&-", "standard output"}};
  for (const auto& [arguments, cause] : rows) workspace.hone(axpy + arguments).check_failure(1, {cause});
  workspace.hone(axpy + "x=@x.npy", "HONE_TUNE=sometimes").check_failure(1, {"HONE_TUNE"});
  workspace.hone("run absent.cu k").check_failure(1, {"absent.cu"});
  workspace.hone("run axpy.cu saxpy").check_failure(1, {"saxpy"});
  workspace.hone("run broken.cu k y=@x.npy --save y=out.npy").check_failure(1, {"broken.cu", "oops"});
  CHECK(workspace.files() == before);
}

TEST_CASE("a tensor or a report replaces an earlier one under any name") {
  const Workspace workspace;
  const std::string axpy =
      "run axpy.cu axpy 'y=f32[4]' 'x=f32[4]' n=4 --json --report page --save y=result a=";
  workspace.hone(axpy + "1").json();
  const std::string first = read_file(workspace / "result");
  workspace.hone(axpy + "2").json();
  CHECK(read_file(workspace / "result") != first);
}

TEST_CASE("if one file cannot be written in full, none is replaced") {
  const Workspace workspace;
  const std::string command =
      "run axpy.cu axpy 'y=f32[4]' 'x=f32[1000000]' a=1 n=0 --json --save y=y.npy --save x=x.npy";
  workspace.hone(command).json();
  workspace.write("y.npy", "an earlier result");
  const auto before = workspace.files();
  workspace.hone(command, "trap '' XFSZ; ulimit -f 2000;")
      .check_failure(1, {"cannot save x.npy", "too large"});
  CHECK(workspace.files() == before);
}

TEST_CASE("a kernel that crashes gives status 1, and saves nothing") {
  const Workspace workspace;
  workspace.write(
      "k.cu",
      "#pragma hone grid 1\n#pragma hone block 1\n__global__ void k(float* y, const float* x) { *y = *x; }");
  workspace.hone("run k.cu k 'y=f32[1]' x=null --save y=y.npy").check_failure(1, {"hone: error:"});
  workspace
      .hone("run axpy.cu axpy 'y=f32[300]' 'x=f32[300]' a=1 n=2000000000 --save y=y.npy", "HONE_TUNE=off")
      .check_failure(1, {"hone: error:"});
  CHECK(!std::filesystem::exists(workspace / "y.npy"));
}

}  // namespace
}  // namespace hone::testing
