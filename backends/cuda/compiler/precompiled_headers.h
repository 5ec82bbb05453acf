// NVRTC's precompiled headers (PCHs), which spare a compile the parsing of its prefix.
//
// A PCH serves only the process that made it, so each is a file in memory that has no name and ends with the
// process. NVRTC checks little before it uses one. Here it serves only the same options, the same prefix, and
// the same content or absence of every file that the prefix looked for.
#pragma once

#include <functional>
#include <list>

#include "backends/cuda/compiler/file_view.h"
#include "backends/cuda/compiler/library.h"
#include "backends/cuda/compiler/pch_heap.h"
#include "backends/cuda/compiler/prefix.h"

namespace hone::backend::cuda {

class PrecompiledHeaders {
 public:
  /// For all PCHs together, and so for the largest. One with a block algorithm of CUB has under 300 MiB.
  static constexpr std::size_t max_bytes = pch_heap_bytes;
  static constexpr std::size_t max_count = 8;

  /// Compiles `source` in place of the request's, with these options before the request's.
  using Run = std::function<CompileResult(const std::string& source, std::vector<std::string> options,
                                          FileView& files)>;

  PrecompiledHeaders(const Nvrtc& nvrtc, const std::vector<BuiltinHeader>& builtins);

  /// The result that the request has without a PCH, from a compile that makes or uses one. None if the caller
  /// must compile without.
  std::optional<CompileResult> compile(const CompileRequest& request, const std::vector<std::string>& options,
                                       const Run& run);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  struct Entry {
    std::string key;
    FileView::Files files;
    /// Null if this prefix cannot be precompiled, for as long as its files stay the same.
    std::unique_ptr<std::FILE, Close> pch;
    std::size_t bytes = 0;
  };

  bool is_worth_making(const CompileRequest& request, const SplitSource& split, const std::string& key);
  std::optional<CompileResult> make(Entry& entry, const CompileRequest& request, const SplitSource& split,
                                    const Run& run) const;
  static std::optional<CompileResult> use(const Entry& entry, const SplitSource& split, FileView& files,
                                          const Run& run);
  void trim();

  const Nvrtc& nvrtc_;
  const std::vector<BuiltinHeader>& builtins_;
  /// The most recently used first.
  std::list<Entry> entries_;
  /// Hashes of the latest prefixes that found no entry.
  std::vector<std::size_t> missed_;
  int made_since_last_use_ = 0;
};

}  // namespace hone::backend::cuda
