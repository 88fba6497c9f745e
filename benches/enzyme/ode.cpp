#include "driver.h"

static inline void rates(const double* __restrict x, const double* __restrict y,
                         double* __restrict out, size_t n) {
  out[0] = x[0];
  for (size_t i = 1; i < n; i++) out[i] = x[i] * y[i - 1];
}

static void ode(const double* __restrict x, size_t n, size_t steps, double* __restrict value) {
  double h = 2.0 / steps;
  double *y = new double[n](), *trial = new double[n];
  double *k1 = new double[n], *k2 = new double[n], *k3 = new double[n], *k4 = new double[n];
  for (size_t step = 0; step < steps; step++) {
    rates(x, y, k1, n);
    for (size_t i = 0; i < n; i++) trial[i] = y[i] + 0.5 * h * k1[i];
    rates(x, trial, k2, n);
    for (size_t i = 0; i < n; i++) trial[i] = y[i] + 0.5 * h * k2[i];
    rates(x, trial, k3, n);
    for (size_t i = 0; i < n; i++) trial[i] = y[i] + h * k3[i];
    rates(x, trial, k4, n);
    for (size_t i = 0; i < n; i++) y[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  }
  double total = 0;
  for (size_t i = 0; i < n; i++) total += y[i];
  *value = total;
  delete[] y, delete[] trial, delete[] k1, delete[] k2, delete[] k3, delete[] k4;
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)ode, enzyme_dup, in.active.data(), gradient,
                    enzyme_const, in.active.size(), enzyme_const, in.sizes[0],
                    enzyme_dup, &value, &seed);
  return value;
}
