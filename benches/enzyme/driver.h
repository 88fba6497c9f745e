// Serves one workload's value and gradient, as benches/workloads/program.rs describes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

struct Inputs {
  std::vector<size_t> sizes;
  std::vector<double> active, data;
};

// From heap.cpp.
extern "C" void start_measuring();
extern "C" size_t peak_bytes();

extern int enzyme_dup, enzyme_const;
template <typename... Arguments> void __enzyme_autodiff(void*, Arguments...);

// Adds the gradient to `gradient`, which is zero, and returns the value. A workload that defines
// JACOBIAN_ENTRIES(inputs) overwrites that many entries instead.
static double value_and_gradient(const Inputs& inputs, double* gradient);

__attribute__((noinline)) static double overwrite(const Inputs& inputs, double* gradient) {
#ifndef JACOBIAN_ENTRIES
  std::fill_n(gradient, inputs.active.size(), 0.0);
#endif
  return value_and_gradient(inputs, gradient);
}

template <typename T> static bool receive(std::vector<T>& items) {
  uint64_t count;
  if (fread(&count, sizeof count, 1, stdin) != 1) return false;
  items.resize(count);
  return fread(items.data(), sizeof(T), count, stdin) == count;
}

int main(int, char**) {
  Inputs inputs;
  if (!receive(inputs.sizes) || !receive(inputs.active) || !receive(inputs.data)) return 1;
  std::vector<double> gradient(inputs.active.size());
#ifdef JACOBIAN_ENTRIES
  gradient.resize(JACOBIAN_ENTRIES(inputs));
#endif
  for (uint64_t calls; fread(&calls, sizeof calls, 1, stdin) == 1;) {
    if (calls == 0) {
      start_measuring();
      overwrite(inputs, gradient.data());
      double bytes = peak_bytes();
      fwrite(&bytes, sizeof bytes, 1, stdout);
      fflush(stdout);
      continue;
    }
    double value = 0;
    auto start = std::chrono::steady_clock::now();
    for (uint64_t call = 0; call < calls; call++) {
      value = overwrite(inputs, gradient.data());
      asm volatile("" : : "r"(&value), "r"(&inputs), "r"(gradient.data()) : "memory");
    }
    double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    fwrite(&seconds, sizeof seconds, 1, stdout);
    fwrite(&value, sizeof value, 1, stdout);
    fwrite(gradient.data(), sizeof(double), gradient.size(), stdout);
    fflush(stdout);
  }
  return 0;
}
