#include "driver.h"
#include "logsumexp.h"

static inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

static inline void layer(const double* __restrict w, const double* __restrict b,
                         const double* __restrict input, double* __restrict hidden,
                         double* __restrict cell, size_t n) {
  for (size_t i = 0; i < n; i++) {
    double forget = sigmoid(input[i] * w[i] + b[i]);
    double admit = sigmoid(hidden[i] * w[n + i] + b[n + i]);
    double emit = sigmoid(input[i] * w[2 * n + i] + b[2 * n + i]);
    double candidate = std::tanh(hidden[i] * w[3 * n + i] + b[3 * n + i]);
    cell[i] = cell[i] * forget + admit * candidate;
    hidden[i] = emit * std::tanh(cell[i]);
  }
}

static void lstm(const double* __restrict weights, const double* __restrict biases,
                 const double* __restrict sequence, size_t steps, size_t layers, size_t n,
                 double* __restrict value) {
  size_t readout = 4 * n * layers;
  double *hidden = new double[layers * n](), *cell = new double[layers * n]();
  double *signal = new double[n], *logits = new double[n];
  double total = 0;
  for (size_t t = 0; t < steps; t++) {
    for (size_t i = 0; i < n; i++) signal[i] = sequence[t * n + i];
    for (size_t l = 0; l < layers; l++) {
      layer(weights + 4 * n * l, biases + 4 * n * l, signal, hidden + l * n, cell + l * n, n);
      for (size_t i = 0; i < n; i++) signal[i] = hidden[l * n + i];
    }
    for (size_t i = 0; i < n; i++) logits[i] = signal[i] * weights[readout + i] + biases[readout + i];
    double normaliser = logsumexp(logits, n);
    for (size_t i = 0; i < n; i++) total += sequence[(t + 1) * n + i] * (normaliser - logits[i]);
  }
  *value = total / (steps * n);
  delete[] hidden, delete[] cell, delete[] signal, delete[] logits;
}

static double value_and_gradient(const Inputs& in, double* gradient) {
  size_t layers = in.sizes[0], n = in.sizes[1], half = in.active.size() / 2;
  double value, seed = 1;
  __enzyme_autodiff((void*)lstm, enzyme_dup, in.active.data(), gradient,
                    enzyme_dup, in.active.data() + half, gradient + half,
                    enzyme_const, in.data.data(), enzyme_const, in.data.size() / n - 1,
                    enzyme_const, layers, enzyme_const, n,
                    enzyme_dup, &value, &seed);
  return value;
}
