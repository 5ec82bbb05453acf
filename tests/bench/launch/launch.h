#pragma once

#include <cstddef>
#include <string>

namespace hone::bench {

void report_instructions();
/// Runs under callgrind. `name` is a form of launch, perhaps with "+any_shape" or "+c".
void launch_for_counting(const std::string& name);

void report_cpu_bandwidth();
/// The baseline, built with -O3 -march=native -fopenmp.
void plain_axpy(float* y, const float* x, float a, std::ptrdiff_t n);

void report_gpu();
/// Runs in a process of its own.
void print_warm_start();

}  // namespace hone::bench
