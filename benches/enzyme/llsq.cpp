#include "driver.h"

static void llsq(const double* __restrict x, size_t m, size_t points, double* __restrict value) {
  double total = 0;
  for (size_t i = 0; i < points; i++) {
    double t = -1 + 2.0 * i / (points - 1);
    double residual = t < 0 ? -1 : 1, power = 1;
    for (size_t j = 0; j < m; j++) {
      residual -= x[j] * power;
      power *= t;
    }
    total += residual * residual;
  }
  *value = total / 2;
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)llsq, enzyme_dup, in.active.data(), gradient,
                    enzyme_const, in.active.size(), enzyme_const, in.sizes[0],
                    enzyme_dup, &value, &seed);
  return value;
}
