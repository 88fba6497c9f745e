#define JACOBIAN_ENTRIES(in) (15 * (in).data.size())
#include "driver.h"

extern int enzyme_width;

static double dot(const double* a, const double* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(const double* __restrict a, const double* __restrict b, double* __restrict out) {
  out[0] = a[1] * b[2] - a[2] * b[1];
  out[1] = a[2] * b[0] - a[0] * b[2];
  out[2] = a[0] * b[1] - a[1] * b[0];
}

static void rotate(const double* __restrict rotation, const double* __restrict x, double* __restrict out) {
  double squared_angle = dot(rotation, rotation), across[3];
  if (squared_angle < 1e-20) {
    cross(rotation, x, across);
    for (int i = 0; i < 3; i++) out[i] = x[i] + across[i];
    return;
  }
  double angle = std::sqrt(squared_angle), sin = std::sin(angle), cos = std::cos(angle), axis[3];
  for (int i = 0; i < 3; i++) axis[i] = rotation[i] / angle;
  cross(axis, x, across);
  double along = dot(axis, x) * (1 - cos);
  for (int i = 0; i < 3; i++) out[i] = x[i] * cos + across[i] * sin + axis[i] * along;
}

static void reprojection_error(const double* __restrict camera, const double* __restrict point,
                               const double* __restrict weight, const double* __restrict feature,
                               double* __restrict error) {
  double offset[3], seen[3];
  for (int i = 0; i < 3; i++) offset[i] = point[i] - camera[3 + i];
  rotate(camera, offset, seen);
  double u = seen[0] / seen[2], v = seen[1] / seen[2], r2 = u * u + v * v;
  double scale = camera[6] * (1 + camera[9] * r2 + camera[10] * r2 * r2);
  error[0] = *weight * (u * scale + camera[7] - feature[0]);
  error[1] = *weight * (v * scale + camera[8] - feature[1]);
}

// One reverse sweep of width two gives both rows, and shares the function between them.
static double value_and_gradient(const Inputs& in, double* jacobians) {
  const double* cameras = in.active.data();
  const double* points = cameras + 11 * in.sizes[0];
  const double* weights = points + 3 * in.sizes[1];
  double total = 0;
  for (size_t i = 0; i < in.data.size() / 2; i++) {
    double error[2], first_seed[2] = {1, 0}, second_seed[2] = {0, 1}, first[15] = {}, second[15] = {};
    __enzyme_autodiff((void*)reprojection_error, enzyme_width, 2,
                      enzyme_dup, cameras + 11 * in.sizes[2 + 2 * i], first, second,
                      enzyme_dup, points + 3 * in.sizes[3 + 2 * i], first + 11, second + 11,
                      enzyme_dup, weights + i, first + 14, second + 14,
                      enzyme_const, &in.data[2 * i],
                      enzyme_dup, error, first_seed, second_seed);
    std::copy_n(first, 15, jacobians + 30 * i);
    std::copy_n(second, 15, jacobians + 30 * i + 15);
    total += error[0] * error[0] + error[1] * error[1];
  }
  return total;
}
