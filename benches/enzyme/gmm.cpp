#include "driver.h"
#include "logsumexp.h"

// Centres the point where it is used: Enzyme would cache a scratch vector once for every row.
static inline double squared_length(const double* __restrict diagonal, const double* __restrict lower,
                                    const double* __restrict point, const double* __restrict mean,
                                    size_t d) {
  double total = 0;
  for (size_t i = 0; i < d; i++) {
    const double* row = lower + i * (i - 1) / 2;
    double y = diagonal[i] * (point[i] - mean[i]);
    for (size_t j = 0; j < i; j++) y += row[j] * (point[j] - mean[j]);
    total += y * y;
  }
  return total;
}

static void gmm(const double* __restrict alpha, const double* __restrict points, size_t count,
                size_t d, size_t k, double* __restrict value) {
  const double *means = alpha + k, *q = means + k * d, *l = q + k * d;
  size_t packed = d * (d - 1) / 2;
  double *diagonals = new double[k * d], *log_dets = new double[k];
  for (size_t c = 0; c < k; c++) {
    double sum = 0;
    for (size_t j = c * d; j < (c + 1) * d; j++) {
      diagonals[j] = std::exp(q[j]);
      sum += q[j];
    }
    log_dets[c] = sum;
  }

  double* terms = new double[k];
  double total = 0;
  for (size_t p = 0; p < count; p++) {
    for (size_t c = 0; c < k; c++) {
      double square = squared_length(diagonals + c * d, l + c * packed, points + p * d, means + c * d, d);
      terms[c] = alpha[c] + log_dets[c] - 0.5 * square;
    }
    total += logsumexp(terms, k);
  }
  *value = total - count * logsumexp(alpha, k);
  delete[] diagonals, delete[] log_dets, delete[] terms;
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)gmm, enzyme_dup, in.active.data(), gradient,
                    enzyme_const, in.data.data(), enzyme_const, in.data.size() / in.sizes[0],
                    enzyme_const, in.sizes[0], enzyme_const, in.sizes[1],
                    enzyme_dup, &value, &seed);
  return value;
}
