#include "driver.h"

static void rosenbrock(const double* __restrict x, size_t n, double* __restrict value) {
  double total = 0;
  for (size_t i = 0; i + 1 < n; i++) {
    double valley = x[i + 1] - x[i] * x[i], offset = x[i] - 1;
    total += 100 * (valley * valley) + offset * offset;
  }
  *value = total;
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)rosenbrock, enzyme_dup, in.active.data(), gradient,
                    enzyme_const, in.active.size(),
                    enzyme_dup, &value, &seed);
  return value;
}
