#include "driver.h"
#include "logsumexp.h"

static void lse(const double* __restrict x, size_t n, double* __restrict value) {
  *value = logsumexp(x, n);
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  double value, seed = 1;
  __enzyme_autodiff((void*)lse, enzyme_dup, in.active.data(), gradient,
                    enzyme_const, in.active.size(),
                    enzyme_dup, &value, &seed);
  return value;
}
