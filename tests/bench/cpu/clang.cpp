#include "bench/cpu/clang.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <stdexcept>

void hone::bench::compile_with_clang(const std::string& source) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  static const std::string triple = llvm::sys::getProcessTriple();
  static const std::string cpu = llvm::sys::getHostCPUName().str();
  // What the driver passes on for those flags, in a release build.
  const std::vector<const char*> arguments{
      "-triple", triple.c_str(),           "-target-cpu",         cpu.c_str(),          "-xc++", "-std=c++20",
      "-O3",     "-vectorize-loops",       "-vectorize-slp",      "-mrelocation-model", "pic",   "-pic-level",
      "2",       "-disable-llvm-verifier", "-discard-value-names"};

  llvm::SmallString<0> object;
  clang::CompilerInstance compiler;
  compiler.createDiagnostics();
  clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, compiler.getDiagnostics());
  compiler.getFrontendOpts().Inputs = {
      clang::FrontendInputFile(llvm::MemoryBufferRef(source, "plain.cpp"), clang::Language::CXX)};
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(object));
  clang::EmitObjAction action;
  if (!compiler.ExecuteAction(action) || object.empty()) throw std::runtime_error("Clang refused a baseline");
}
