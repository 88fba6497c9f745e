#include "driver.h"

static void formula(const double* __restrict v, double* __restrict value) {
  double x = v[0], y = v[1], z = v[2];
  *value = std::sin(x * y) + x * std::exp(z / 2) / std::sqrt(1 + y * y);
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)formula, enzyme_dup, in.active.data(), gradient,
                    enzyme_dup, &value, &seed);
  return value;
}
