// The tensors of one launch, and their memory.
#pragma once

#include <hone/argument.h>
#include <hone/buffer.h>

#include <list>

#include "engine/cli/input/named_values.h"

namespace hone::cli {

/// With `none`, tensors have their layout, alignment and overlap, but made-up addresses. No device is opened.
enum class Contents : std::uint8_t { values, none };

class Tensors {
 public:
  /// Reads or generates each tensor among `values`, and copies it to `device`. Throws Error, with its name.
  Tensors(const NamedValues& values, Device device, Contents contents);

  /// It refers to this.
  Argument argument(const std::string& name) const;
  /// What it holds now.
  Array read(const std::string& name) const;

 private:
  struct Entry {
    TensorValue value;
    /// Of a .npy file.
    std::optional<std::string> elements;
    const Buffer<char>* memory = nullptr;
    std::optional<Tensor> view;
  };
  using Sharers = std::vector<std::pair<std::string, Entry*>>;

  /// By the name of their memory.
  std::map<std::string, Sharers> group();
  static std::string fill(const Sharers& sharers, std::size_t bytes);

  std::map<std::string, Entry> entries_;
  std::list<Buffer<char>> memories_;
};

/// Has the engine ask the compiler for the fields of that struct, as it does for a caller who knows its own.
Argument with_unknown_fields(const Argument& argument);

}  // namespace hone::cli
