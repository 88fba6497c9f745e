#pragma once

#include <cmath>

static inline double logsumexp(const double* __restrict x, size_t n) {
  // With a running maximum of the values, Enzyme would cache it at every step.
  size_t best = 0;
  double seen = x[0];
  for (size_t i = 1; i < n; i++)
    if (x[i] > seen) seen = x[i], best = i;
  double largest = x[best];
  double sum = 0;
  for (size_t i = 0; i < n; i++) sum += std::exp(x[i] - largest);
  return largest + std::log(sum);
}
