// The two main workloads written by hand for AVX-512: one fixed circuit and world, and nothing recorded.
// The arguments are those of scalar.cpp. -DBLOCKS sets how many vectors of 16 trials are in flight.
#include <immintrin.h>

#include <cmath>

using V = __m512;
#define EACH(i, n) _Pragma("GCC unroll 32") for (int i = 0; i < (n); i++)
constexpr float LOG2E = M_LOG2E;

static inline V all(float x) { return _mm512_set1_ps(x); }
static inline V least(V a, V b) { return _mm512_min_ps(a, b); }
static inline V most(V a, V b) { return _mm512_max_ps(a, b); }

// 1 / (1 + 2^-x), by the same rational fit as enactlab's.
static inline V sigmoid2(V x) {
  x = _mm512_range_ps(x, all(80), 2);
  V f = _mm512_reduce_ps(x, 8), even = f * f + 25.039107f;
  V top = even + 8.677839f * f, bottom = even - 8.677839f * f;
  return top / (top + _mm512_scalef_ps(bottom, f - x));
}

// Trials must come sorted by shape, so that each batch has one.
extern "C" void falling(const float* taus, const float* biases, const float* gains, const float* weights,
                        int trials, const float* shape, const float* offset, const float* width, float* separation) {
  constexpr int N = 14, RAYS = 7, STEPS = 867;
  float ux[RAYS], uy[RAYS], a[RAYS], b[RAYS], rate[N], slope[N], shift[N];
  EACH(k, RAYS) {
    ux[k] = std::sin(float(M_PI) / 36 * (k - 3)), uy[k] = std::cos(float(M_PI) / 36 * (k - 3));
    a[k] = 1 / (uy[k] + ux[k]), b[k] = 1 / (uy[k] - ux[k]);
  }
  EACH(i, N) rate[i] = 0.1f / taus[i], slope[i] = gains[i] * LOG2E, shift[i] = slope[i] * biases[i];
  for (int first = 0; first < trials; first += 16 * BLOCKS) {
    V y[BLOCKS][N] = {}, out[BLOCKS][N], agent[BLOCKS] = {}, start[BLOCKS], half[BLOCKS];
    EACH(v, BLOCKS) {
      start[v] = _mm512_loadu_ps(offset + first + 16 * v), half[v] = 0.5f * _mm512_loadu_ps(width + first + 16 * v);
      EACH(i, N) out[v][i] = sigmoid2(all(shift[i]));
    }
    float height = 275;
    for (int step = 0; step < STEPS; step++, height -= 0.3f) {
      auto see = [&](int v, int k, V near, V far) {
        near = most(near, all(15));
        V seen = _mm512_maskz_max_ps(_mm512_cmp_ps_mask(near, far, _CMP_LE_OQ), 235.f - near, all(0));
        y[v][k] += rate[k] * (seen * (10.f / 220) + (1e-20f - y[v][k]));
      };
      if (shape[first] == 0) {
        EACH(k, RAYS) EACH(v, BLOCKS) {
          V x = start[v] - agent[v], along = x * ux[k] + height * uy[k], across = x * uy[k] - height * ux[k];
          V chord = _mm512_sqrt_ps(half[v] * half[v] - across * across);
          see(v, k, along - chord, along + chord);
        }
      } else {
        EACH(k, RAYS) EACH(v, BLOCKS) {
          V x = start[v] - agent[v], p = height + x, q = height - x;
          see(v, k, most((p - half[v]) * a[k], (q - half[v]) * b[k]), least((p + half[v]) * a[k], (q + half[v]) * b[k]));
        }
      }
      EACH(k, 7) EACH(v, BLOCKS) {
        int j = 13 - k;
        V pull = 1e-20f - y[v][j];
        EACH(i, 12) if (j < 12 || i >= 7) pull += weights[i * N + j] * out[v][i];
        y[v][j] += rate[j] * pull;
      }
      EACH(k, N) EACH(v, BLOCKS) out[v][13 - k] = sigmoid2(y[v][13 - k] * slope[13 - k] + shift[13 - k]);
      EACH(v, BLOCKS) agent[v] = _mm512_range_ps(agent[v] + 0.5f * (out[v][12] - out[v][13]), all(200), 2);
    }
    EACH(v, BLOCKS) _mm512_storeu_ps(separation + first + 16 * v, _mm512_abs_ps(start[v] - agent[v]));
  }
}

static inline V apart(V gap) {
  V size = _mm512_abs_ps(gap);
  return _mm512_range_ps(size, 600.f - size, 10);  // the smaller in size, without its sign
}

extern "C" void crossing(const float* taus, const float* biases, const float* weights, const float* inputs,
                         int trials, int steps, const float* up, const float* down, float* score) {
  constexpr int N = 3, DELAY = 250;
  float rate[N], shift[N];
  EACH(i, N) rate[i] = 0.1f / taus[i], shift[i] = biases[i] * LOG2E;
  for (int first = 0; first < trials; first += 16 * BLOCKS) {
    V position[BLOCKS][2], y[BLOCKS][2][N] = {}, out[BLOCKS][2][N], total[BLOCKS] = {};
    __mmask16 queue[DELAY][BLOCKS][2] = {};
    EACH(v, BLOCKS) {
      position[v][0] = _mm512_loadu_ps(up + first + 16 * v), position[v][1] = _mm512_loadu_ps(down + first + 16 * v);
      EACH(body, 2) EACH(i, N) out[v][body][i] = sigmoid2(all(shift[i]));
    }
    for (int step = 0, head = 0; step < steps; step++, head = head + 1 == DELAY ? 0 : head + 1) {
      EACH(v, BLOCKS) {
        V gap = position[v][0] - position[v][1], distance = apart(gap);
        EACH(body, 2) {
          __mmask16 felt = queue[head][v][body];
          V thing = least(apart(body ? gap + 48.f : gap - 48.f), apart(position[v][body] - (body ? 450.f : 150.f)));
          queue[head][v][body] = _mm512_cmp_ps_mask(least(distance, thing), all(4), _CMP_LT_OQ);
          EACH(j, N) {
            V pull = _mm512_maskz_mov_ps(felt, all(inputs[j])) - y[v][body][j];
            EACH(i, N) pull += weights[i * N + j] * out[v][body][i];
            y[v][body][j] += rate[j] * pull;
          }
        }
      }
      EACH(i, N) EACH(v, BLOCKS) EACH(body, 2) out[v][body][i] = sigmoid2(y[v][body][i] * LOG2E + shift[i]);
      EACH(v, BLOCKS) {
        EACH(body, 2) {
          V moved = position[v][body] + (body ? -0.1f : 0.1f) * (out[v][body][0] - out[v][body][1]);
          position[v][body] = moved - 600.f * _mm512_floor_ps(moved * (1.f / 600));
        }
        total[v] += apart(position[v][0] - position[v][1]);
      }
    }
    EACH(v, BLOCKS) _mm512_storeu_ps(score + first + 16 * v, 1.f - total[v] / (300.f * steps));
  }
}
