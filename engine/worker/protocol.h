// What the library and a worker say to each other.
//
// A worker is started as `hone-worker STAMP PARENT`, with its socket as descriptor 3. It exits at
// once unless STAMP is its own, so both sides are of one build and messages need no versions.
//
//   to the worker   body               from the worker
//   compile         CompileOrder       started, once for each attempt; then answer (Compiled)
//   open_device     DeviceAddress      nothing
//   attach          Attachment         nothing; the snapshot's files come with the message
//   trial           TrialRequest       started, once for each attempt; then answer (TrialAnswer)
//   detach          nothing            answer (nothing)
//
// With a trial that inspects comes a file, the same from one `attach` to the next, in which the worker
// leaves the written regions.
//
// In place of `started` or `answer` may come `failure`, with a text: the work cannot be done, through
// no fault of the kernel. That is also how the next trial reports a failed open_device or attach.
// Only from `started` on does the time-out run, and is a death blamed on the kernel.
#pragma once

#include <hone/device.h>

#include <array>
#include <csignal>
#include <string_view>

#include "engine/trial/memory/copies.h"
#include "engine/trial/runner.h"
#include "engine/worker/artifact_fields.h"
#include "engine/worker/compiled.h"

namespace hone {

namespace cache {

void fields(auto& archive, Folders& folders) { archive(folders.user, folders.system); }

}  // namespace cache

namespace backend {

void fields(auto& archive, Geometry& geometry) {
  archive(geometry.grid, geometry.block, geometry.shared, geometry.cluster, geometry.is_cooperative,
          geometry.may_start_early);
}

void fields(auto& archive, TensorMapLayout& layout) {
  archive(layout.dtype, layout.item_size, layout.rank, layout.sizes, layout.strides, layout.box,
          layout.swizzle);
}

void fields(auto& archive, TextureLayout& layout) {
  archive(layout.sizes, layout.dimensions, layout.is_layered, layout.is_cubemap, layout.element,
          layout.channels, layout.address, layout.is_linear, layout.has_normalized_coordinates,
          layout.has_normalized_reads, layout.is_surface);
}

void fields(auto& archive, HeldFile& file) { archive(file.paths, file.content); }

void fields(auto& archive, DeviceAddress& address) { archive(address.kind, address.name, address.driver); }

void fields(auto& archive, Toolchain& toolchain) { archive(toolchain.is_nvcc, toolchain.links); }

void fields(auto& archive, LinkedInput& input) {
  archive(input.kind, input.name, input.content, input.include_folders, input.held_files);
}

void fields(auto& archive, CompilerInfo& info) {
  archive(info.kind, info.build, info.libraries, info.system_folders, info.problem, info.toolchain,
          info.linker, info.device_runtime);
}

void fields(auto& archive, CompileRequest& request) {
  archive(request.name, request.source, request.entry, request.flags, request.target, request.include_folders,
          request.variables, request.held_files, request.toolchain, request.shared_variables, request.linked);
}

}  // namespace backend

namespace trial {

void fields(auto& archive, TensorSpec& spec) {
  archive(spec.name, spec.address, spec.dtype, spec.item_size, spec.shape, spec.strides, spec.written,
          spec.output, spec.tolerance.atol, spec.tolerance.rtol, spec.tolerance.skip, spec.padding,
          spec.is_unsized);
}

void fields(auto& archive, Address& address) { archive(address.base, address.index, address.offset); }

void fields(auto& archive, Patch& patch) { archive(patch.offset, patch.address, patch.tensor_map); }

void fields(auto& archive, Parameter& parameter) {
  archive(parameter.address, parameter.bytes, parameter.tensor_map, parameter.patches, parameter.texture);
}

void fields(auto& archive, Filling& filling) {
  archive(filling.address, filling.bytes, filling.value, filling.patches);
}

void fields(auto& archive, Launch& launch) {
  archive(launch.artifact, launch.geometry, launch.parameters, launch.fillings);
}

void fields(auto& archive, Fill& fill) { archive(fill.to, fill.byte, fill.bytes, fill.value, fill.patches); }

void fields(auto& archive, Step& step) {
  bool is_fill = std::holds_alternative<Fill>(step);
  archive(is_fill);
  if (is_fill && !std::holds_alternative<Fill>(step)) step = Fill();
  std::visit([&](auto& kind) { archive(kind); }, step);
}

void fields(auto& archive, Seed& seed) {
  archive(seed.tensor, seed.seeding, seed.field_offset, seed.field, seed.count);
}

void fields(auto& archive, Dullness& dullness) {
  archive(dullness.calls_for_bold, dullness.calls_for_cautious);
}

void fields(auto& archive, Outcome& outcome) {
  archive(outcome.status, outcome.detail, outcome.times, outcome.busy, outcome.is_overrun,
          outcome.is_transient, outcome.unwritten, outcome.changed_nothing, outcome.variety, outcome.dullness,
          outcome.selected_from, outcome.resources);
}

}  // namespace trial

namespace worker {

inline constexpr int socket_number = 3;

/// A worker that dies of any other signal was ended from outside.
inline constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

/// A digest of the sources that the worker is built from.
std::string_view build_stamp();

void fields(auto& archive, Compiled& compiled) {
  archive(compiled.artifact, compiled.diagnostics, compiled.manifest, compiled.cacheable, compiled.failure);
}

struct CompileOrder {
  backend::CompilerInfo compiler;
  backend::CompileRequest request;
  cache::Folders folders;
  /// The application's, for flags that hold relative paths. Empty if it has none.
  std::string working_folder;
  /// As for `backend::open_compiler`. A worker keeps to what its first order says.
  bool precompiles = true;
};

void fields(auto& archive, CompileOrder& order) {
  archive(order.compiler, order.request, order.folders, order.working_folder, order.precompiles);
}

struct Attachment {
  trial::Snapshot::Description snapshot;
  /// As in `trial::CopyOptions`.
  bool shares_inputs = false;
};

void fields(auto& archive, Attachment& attachment) {
  auto& [tensors, is_on_host, spare] = attachment.snapshot;
  archive(tensors, is_on_host, spare, attachment.shares_inputs);
}

struct TrialRequest {
  enum class Step : std::uint8_t {
    survey,
    set_reference,
    check,
    probe_ends,
    inspect,
    time,
    /// As `time`, with so much room around the copies that a long overrun does not fault.
    seek_overrun,
  };
  Step step = Step::check;
  /// These two are for `time`.
  int runs = 1;
  bool cold = false;
  /// For `inspect`.
  trial::Surroundings surroundings = trial::Surroundings::plain;
  /// Unless the worker has them already.
  std::optional<std::vector<trial::Seed>> seeds;
  /// Those of the call's artifacts that the worker has not been sent since its `attach`.
  std::vector<backend::Artifact> new_artifacts;
  /// For each of the call's artifacts, its place in the order in which they were sent.
  std::vector<std::uint64_t> artifact_numbers;
  std::vector<trial::Step> steps;
  std::vector<std::uint64_t> scratch;
};

void fields(auto& archive, TrialRequest& request) {
  archive(request.step, request.runs, request.cold, request.surroundings, request.seeds,
          request.new_artifacts, request.artifact_numbers, request.steps, request.scratch);
}

struct TrialAnswer {
  trial::Outcome outcome;
  /// The worker can no longer be trusted.
  bool is_tainted = false;
};

void fields(auto& archive, TrialAnswer& answer) { archive(answer.outcome, answer.is_tainted); }

}  // namespace worker
}  // namespace hone
