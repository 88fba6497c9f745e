#include "driver.h"

// The 1 by 1 minors are read in place, because Enzyme allocates a tape for every call.
static double expand(const double* __restrict a, size_t n, size_t size, size_t* __restrict rows,
                     size_t* __restrict cols) {
  size_t row = rows[n];
  rows[n] = rows[row];
  double total = 0, sign = 1;
  for (size_t i = 0, before = n; i < size; i++) {
    size_t col = cols[before];
    cols[before] = cols[col];
    double rest = size == 2 ? a[rows[n] * n + cols[n]] : expand(a, n, size - 1, rows, cols);
    total += sign * a[row * n + col] * rest;
    cols[before] = col;
    before = col;
    sign = -sign;
  }
  rows[n] = row;
  return total;
}

static void det(const double* __restrict a, size_t n, size_t* __restrict rows,
                size_t* __restrict cols, double* __restrict value) {
  *value = expand(a, n, n, rows, cols);
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  size_t n = in.sizes[0];
  std::vector<size_t> rows(n + 1), cols(n + 1);
  for (size_t i = 0; i < n; i++) rows[i] = cols[i] = i + 1;
  double value, seed = 1;
  __enzyme_autodiff((void*)det, enzyme_dup, in.active.data(), gradient, enzyme_const, n,
                    enzyme_const, rows.data(), enzyme_const, cols.data(),
                    enzyme_dup, &value, &seed);
  return value;
}
