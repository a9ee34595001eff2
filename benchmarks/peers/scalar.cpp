// The two main workloads in careful scalar C++: float32, fixed sizes, no absent connections, no allocation.
#include <algorithm>
#include <cmath>

static inline float sigmoid(float x) { return 1.0f / (1.0f + std::exp(-x)); }

// A 7-5-2 network. weights is [from][to] over all 14 neurons; shape is 0 for a circle, 1 for a diamond.
extern "C" void falling(const float* taus, const float* biases, const float* gains, const float* weights,
                        int trials, const float* shape, const float* offset, const float* width, float* separation) {
  constexpr int N = 14, RAYS = 7, STEPS = 867;
  float ux[RAYS], uy[RAYS], a[RAYS], b[RAYS], rate[N], w[N][N];
  for (int k = 0; k < RAYS; k++) {
    ux[k] = std::sin(float(M_PI) / 36 * (k - 3)), uy[k] = std::cos(float(M_PI) / 36 * (k - 3));
    a[k] = 1 / (uy[k] + ux[k]), b[k] = 1 / (uy[k] - ux[k]);
  }
  for (int i = 0; i < N; i++) {
    rate[i] = 0.1f / taus[i];
    for (int j = 0; j < N; j++) w[i][j] = weights[i * N + j];
  }
  for (int trial = 0; trial < trials; trial++) {
    float y[N] = {}, out[N], agent = 0, height = 275, half = width[trial] / 2;
    for (int i = 0; i < N; i++) out[i] = sigmoid(gains[i] * biases[i]);
    for (int step = 0; step < STEPS; step++) {
      float input[N] = {}, x = offset[trial] - agent;
      for (int k = 0; k < RAYS; k++) {
        float near, far;
        if (shape[trial] == 0) {
          float across = x * uy[k] - height * ux[k], square = half * half - across * across;
          if (square < 0) continue;
          float along = x * ux[k] + height * uy[k], chord = std::sqrt(square);
          near = along - chord, far = along + chord;
        } else {
          near = std::max((height + x - half) * a[k], (height - x - half) * b[k]);
          far = std::min((height + x + half) * a[k], (height - x + half) * b[k]);
        }
        near = std::max(near, 15.0f);
        if (near <= far) input[k] = std::max(235 - near, 0.0f) * (10.0f / 220);
      }
      for (int j = 7; j < 12; j++)
        for (int i = 0; i < 12; i++) input[j] += w[i][j] * out[i];
      for (int j = 12; j < 14; j++)
        for (int i = 7; i < 12; i++) input[j] += w[i][j] * out[i];
      for (int i = 0; i < N; i++) {
        y[i] += rate[i] * (input[i] + 1e-20f - y[i]);  // 1e-20 keeps y from becoming subnormal
        out[i] = sigmoid(gains[i] * (y[i] + biases[i]));
      }
      agent = std::clamp(agent + 0.5f * (out[12] - out[13]), -200.0f, 200.0f);
      height -= 0.3f;
    }
    separation[trial] = std::fabs(offset[trial] - agent);
  }
}

static inline float apart(float gap) {
  gap = std::fabs(gap);
  return std::min(gap, std::fabs(600 - gap));
}

// Two clones of a three-neuron network on the ring, with the 250-step delay.
extern "C" void crossing(const float* taus, const float* biases, const float* weights, const float* inputs,
                         int trials, int steps, const float* up, const float* down, float* score) {
  constexpr int N = 3, DELAY = 250;
  const float still[2] = {150, 450}, stride[2] = {0.1f, -0.1f};
  float rate[N];
  for (int i = 0; i < N; i++) rate[i] = 0.1f / taus[i];
  for (int trial = 0; trial < trials; trial++) {
    float position[2] = {up[trial], down[trial]}, y[2][N] = {}, out[2][N], queue[DELAY][2] = {}, total = 0;
    for (int i = 0; i < N; i++) out[0][i] = out[1][i] = sigmoid(biases[i]);
    for (int step = 0, head = 0; step < steps; step++, head = head + 1 == DELAY ? 0 : head + 1) {
      float felt[2];
      for (int body = 0; body < 2; body++) {
        float gap = position[body] - position[1 - body];
        felt[body] = queue[head][body];
        queue[head][body] = apart(gap) < 4 || apart(gap - 48) < 4 || apart(position[body] - still[body]) < 4;
      }
      for (int body = 0; body < 2; body++) {
        for (int j = 0; j < N; j++) {
          float pull = inputs[j] * felt[body] - y[body][j];
          for (int i = 0; i < N; i++) pull += weights[i * N + j] * out[body][i];
          y[body][j] += rate[j] * pull;
        }
        for (int j = 0; j < N; j++) out[body][j] = sigmoid(y[body][j] + biases[j]);
        position[body] += stride[body] * (out[body][0] - out[body][1]);
        if (position[body] >= 600) position[body] -= 600;
        if (position[body] < 0) position[body] += 600;
      }
      total += apart(position[0] - position[1]);
    }
    score[trial] = 1 - total / steps / 300;
  }
}
