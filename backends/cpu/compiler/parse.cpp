#include "backends/cpu/compiler/parse.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Host.h>

#include "backends/cpu/compiler/header_files.h"

namespace hone::backend::cpu {
namespace {

/// `asm` expands to this pragma, which drops the qualifiers before the statement's parenthesis and
/// puts the macro `__hone_asm` there. A macro alone could not get past `volatile`.
class AssemblyPragma final : public clang::PragmaHandler {
 public:
  AssemblyPragma() : PragmaHandler("hone_asm") {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& name) override {
    using namespace clang::tok;
    auto tokens = std::make_unique<clang::Token[]>(2);
    tokens[0] = name;
    tokens[0].setIdentifierInfo(preprocessor.getIdentifierInfo("__hone_asm"));
    tokens[0].setLocation(introducer.Loc);
    do {
      preprocessor.Lex(tokens[1]);
    } while (tokens[1].isOneOf(eod, kw_volatile, kw_inline, kw_goto));
    preprocessor.EnterTokenStream(std::move(tokens), 2, /*DisableMacroExpansion=*/false,
                                  /*IsReinject=*/false);
  }
};

class ParseAction final : public clang::EmitLLVMOnlyAction {
 public:
  using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    // The preprocessor owns its handlers.
    compiler.getPreprocessor().AddPragmaHandler(new AssemblyPragma);
    return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
  }
};

}  // namespace

std::unique_ptr<llvm::Module> parse(const CompileRequest& request, const Options& options,
                                    llvm::LLVMContext& context, CompileResult& result) {
  const std::string triple = llvm::sys::getProcessTriple();
  const std::string builtins(builtin_folder);
  std::vector<const char*> arguments{"-triple",        triple.c_str(),    "-isystem",
                                     builtins.c_str(), "-main-file-name", request.name.c_str()};
  for (const std::string& argument : options.arguments) arguments.push_back(argument.c_str());
  // The blank line ends any line that the source left continued.
  const std::string source = request.source + "\n\n#line 1 \"<hone>\"\n__hone_entry(" + request.entry + ")\n";

  llvm::raw_string_ostream diagnostics(result.diagnostics);
  const auto style = llvm::makeIntrusiveRefCnt<clang::DiagnosticOptions>();
  style->ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter printer(diagnostics, style.get());
  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                                 compiler.getDiagnostics())) {
    return nullptr;
  }
  // Again, now that the warning options are known.
  compiler.createDiagnostics(&printer, /*ShouldOwnClient=*/false);
  compiler.setVerboseOutputStream(llvm::nulls());
  compiler.setFileManager(open_header_files(result.probes).get());
  compiler.getFrontendOpts().Inputs = {
      clang::FrontendInputFile(llvm::MemoryBufferRef(source, request.name), clang::Language::CXX)};

  ParseAction action(&context);
  return compiler.ExecuteAction(action) ? action.takeModule() : nullptr;
}

}  // namespace hone::backend::cpu
