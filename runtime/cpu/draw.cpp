#include "runtime/cpu/draw.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "graph/base/philox.hpp"
#include "graph/ir/op_table.hpp"
#include "runtime/cpu/array_maths.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::RandomOp;

constexpr int block_bytes = 16;
/// Blocks go through each loop in whole groups, so that no loop has a scalar tail.
constexpr int group = 32;
/// The most blocks in a tile: few enough to stay in the first-level cache.
constexpr int tile_blocks = 256;

/// Blocks of one draw, in any order.
struct Tile {
  int count = 0;
  alignas(64) std::array<std::uint64_t, tile_blocks> blocks;  ///< counted from the draw's first
  alignas(64) std::array<std::uint32_t, 4 * tile_blocks> words;

  int padded_count() const { return (count + group - 1) / group * group; }
  void set_consecutive(std::uint64_t first, int length) {
    count = length;
    for (int i = 0; i < length; ++i) blocks[i] = first + static_cast<std::uint64_t>(i);
  }
};

struct Source {
  RandomOp op;
  std::uint64_t seed, first_block;
  const unsigned* words;  ///< if they have been made already
};

template <graph::Op op, class T>
void apply(T* out, const T* x, int count) {
  constexpr int function = static_cast<int>(op);
  if constexpr (sizeof(T) == sizeof(float)) {
    map_float(function, out, x, nullptr, count);
  } else {
    map_double(function, out, x, nullptr, count);
  }
}

// Instruction sets. Each has a pack of 64-bit lanes, and multiplies a lane's low half by a word,
// which compilers do not find for themselves.
struct Portable {
  using Pack = std::uint64_t;
  static constexpr int lanes = 1;
  static void multiply(Pack& x, std::uint32_t by) { x = Pack{graph::low_word(x)} * by; }
};
#ifdef __x86_64__
struct Avx2 {
  using Pack [[gnu::vector_size(32)]] = std::uint64_t;
  static constexpr int lanes = 4;
  [[gnu::target("avx2")]] static void multiply(Pack& x, std::uint32_t by) {
    x = Pack(_mm256_mul_epu32(__m256i(x), _mm256_set1_epi64x(by)));
  }
};
struct Avx512 {
  using Pack [[gnu::vector_size(64)]] = std::uint64_t;
  static constexpr int lanes = 8;
  [[gnu::target("avx512f")]] static void multiply(Pack& x, std::uint32_t by) {
    x = Pack(_mm512_maskz_mul_epu32(0xFF, __m512i(x), _mm512_set1_epi64(by)));
  }
};
#endif

/// `graph::philox` on a pack of blocks. Only the low half of each lane counts.
template <class Set>
struct Counters {
  using Pack = typename Set::Pack;
  static constexpr int lanes = Set::lanes;

  [[gnu::always_inline]] void start(std::uint64_t first_block, const std::uint64_t* blocks) {
    std::memcpy(&x2, blocks, sizeof x2);
    x2 += first_block;
    x0 = x2 >> graph::philox_subsequence_bits;
    x1 = x0 >> 32;
    x2 &= (1U << graph::philox_subsequence_bits) - 1;
    x3 = Pack{};
  }
  [[gnu::always_inline]] void round(std::uint64_t key0, std::uint64_t key1) {
    Pack a = x0;
    Pack b = x2;
    Set::multiply(a, graph::philox_multipliers[0]);
    Set::multiply(b, graph::philox_multipliers[1]);
    x0 = (b >> 32) ^ (x1 ^ key0);
    x2 = (a >> 32) ^ (x3 ^ key1);
    x1 = b;
    x3 = a;
  }
  /// Words 0 and 1 of each block go to `front`, and words 2 and 3 to `back`.
  [[gnu::always_inline]] void store(std::uint64_t* front, std::uint64_t* back) {
    x0 = (x0 & UINT32_MAX) | (x1 << 32);
    x2 = (x2 & UINT32_MAX) | (x3 << 32);
    std::memcpy(front, &x0, sizeof x0);
    std::memcpy(back, &x2, sizeof x2);
  }

  Pack x0, x1, x2, x3;
};

template <class Set>
[[gnu::always_inline]] inline void philox_group(const Source& source, const std::uint64_t* blocks,
                                                std::uint32_t* words) {
  constexpr int lanes = Counters<Set>::lanes;
  alignas(64) std::array<std::uint64_t, group> front;
  alignas(64) std::array<std::uint64_t, group> back;
  // Two packs at a time hide each other's latency.
  for (int i = 0; i < group; i += 2 * lanes) {
    Counters<Set> a;
    Counters<Set> b;
    a.start(source.first_block, blocks + i);
    b.start(source.first_block, blocks + i + lanes);
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < graph::philox_rounds; ++round) {
      const std::uint64_t key0 = source.seed + round * graph::philox_key_steps[0];
      const std::uint64_t key1 = (source.seed >> 32) + round * graph::philox_key_steps[1];
      a.round(key0, key1);
      b.round(key0, key1);
    }
    a.store(&front[i], &back[i]);
    b.store(&front[i + lanes], &back[i + lanes]);
  }
  for (int i = 0; i < group; ++i) {
    std::memcpy(words + 4 * i, &front[i], sizeof front[i]);
    std::memcpy(words + 4 * i + 2, &back[i], sizeof back[i]);
  }
}

// A uniform in (0, 1] and an angle from one pair's words, as in codegen/cuda/preludes/random.cuh.
[[gnu::always_inline]] inline void read_pair(const std::uint32_t* w, float& uniform, float& angle) {
  constexpr float step = 0x1p-31F * std::numbers::pi_v<float>;
  uniform = static_cast<float>(w[0]) * 0x1p-32F + 0x1p-33F;
  angle = static_cast<float>(w[1]) * step + step / 2;
}

[[gnu::always_inline]] inline void read_pair(const std::uint32_t* w, double& uniform,
                                             double& angle) {
  const auto top_bits = [](std::uint32_t low, std::uint32_t high) {
    return static_cast<double>(high) * 0x1p21 + static_cast<double>(low >> 11);
  };
  uniform = top_bits(w[0], w[1]) * 0x1p-53 + 0x1p-54;
  angle = top_bits(w[2], w[3]) * (0x1p-52 * std::numbers::pi);
}

/// Turns the tile's words into normals, in place.
template <class T>
[[gnu::always_inline]] inline void box_muller(Tile& tile) {
  constexpr int pair_words = sizeof(T) / 2;
  constexpr int most_pairs = 4 * tile_blocks / pair_words;
  const int pairs = 4 * tile.padded_count() / pair_words;
  alignas(64) std::array<T, most_pairs> logs;
  alignas(64) std::array<T, most_pairs> sines;
  alignas(64) std::array<T, most_pairs> cosines;
  alignas(64) std::array<T, 2 * most_pairs> normals;

  for (int i = 0; i < pairs; ++i) read_pair(&tile.words[pair_words * i], logs[i], cosines[i]);
  apply<graph::Op::log>(logs.data(), logs.data(), pairs);
  apply<graph::Op::sin>(sines.data(), cosines.data(), pairs);
  apply<graph::Op::cos>(cosines.data(), cosines.data(), pairs);
  for (int i = 0; i < pairs; ++i) {
    const T radius = std::sqrt(-2 * logs[i]);
    normals[2 * i] = sines[i] * radius;
    normals[2 * i + 1] = cosines[i] * radius;
  }
  std::memcpy(tile.words.data(), normals.data(), 2 * sizeof(T) * static_cast<std::size_t>(pairs));
}

template <class Set>
[[gnu::always_inline]] inline void fill_tile(const Source source, Tile& tile) {
  const int padded = tile.padded_count();
  std::fill(tile.blocks.begin() + tile.count, tile.blocks.begin() + padded, tile.blocks[0]);
  if (source.words != nullptr) {
    for (int i = 0; i < padded; ++i) {
      std::memcpy(&tile.words[4 * i], source.words + 4 * tile.blocks[i], block_bytes);
    }
  } else {
    for (int i = 0; i < padded; i += group) {
      philox_group<Set>(source, &tile.blocks[i], &tile.words[4 * i]);
    }
  }
  if (source.op == RandomOp::normal32) box_muller<float>(tile);
  if (source.op == RandomOp::normal64) box_muller<double>(tile);
}

[[gnu::always_inline]] inline bool are_consecutive(const long long* positions, int count) {
  long long differences = 0;
  for (int i = 0; i < count; ++i) differences |= positions[i] ^ (positions[0] + i);
  return differences == 0;
}

/// The loops above, compiled for one instruction set.
struct Loops {
  void (*fill)(const Source&, Tile&);
  bool (*consecutive)(const long long*, int);
};

// A macro, because the instruction set is an attribute of a function.
#define LAZULI_DEFINE_LOOPS(name, Set, attributes)                                          \
  attributes void name##_fill(const Source& source, Tile& t) { fill_tile<Set>(source, t); } \
  attributes bool name##_run(const long long* p, int n) { return are_consecutive(p, n); }   \
  constexpr Loops name{name##_fill, name##_run};

LAZULI_DEFINE_LOOPS(baseline_loops, Portable, )
#ifdef __x86_64__
LAZULI_DEFINE_LOOPS(avx2_loops, Avx2, [[gnu::target("avx2")]])
LAZULI_DEFINE_LOOPS(avx512_loops, Avx512, [[gnu::target("avx512f,avx512dq,avx512vl")]])
#endif

Loops widest_loops() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return avx512_loops;
  if (__builtin_cpu_supports("avx2")) return avx2_loops;
#endif
  return baseline_loops;
}

const Loops& loops() {
  static const Loops chosen = widest_loops();
  return chosen;
}

/// Draws as many of `positions` as one tile covers, and returns their number.
int draw_tile(const Source& source, int width, std::byte* out, const long long* positions,
              long long count) {
  const int per_block = block_bytes / width;
  const int shift = std::countr_zero(static_cast<unsigned>(per_block));
  const auto block_of = [&](int i) { return static_cast<std::uint64_t>(positions[i] >> shift); };
  const auto lane_of = [&](int i) { return static_cast<int>(positions[i] & (per_block - 1)); };
  Tile tile;
  const auto* results = reinterpret_cast<const std::byte*>(tile.words.data());

  const int run =
      static_cast<int>(std::min<long long>(count, tile_blocks * per_block - lane_of(0)));
  if (loops().consecutive(positions, run)) {
    tile.set_consecutive(block_of(0), static_cast<int>(block_of(run - 1) - block_of(0)) + 1);
    loops().fill(source, tile);
    std::memcpy(out, results + lane_of(0) * width, static_cast<std::size_t>(run * width));
    return run;
  }

  std::array<int, 4 * tile_blocks> offsets;
  int taken = 0;
  for (; taken < run; ++taken) {
    if (taken == 0 || block_of(taken) != block_of(taken - 1)) {
      if (tile.count == tile_blocks) break;
      tile.blocks[tile.count++] = block_of(taken);
    }
    offsets[taken] = (tile.count - 1) * block_bytes + lane_of(taken) * width;
  }
  loops().fill(source, tile);
  for (int i = 0; i < taken; ++i) {
    std::memcpy(out + i * width, results + offsets[i], static_cast<std::size_t>(width));
  }
  return taken;
}

}  // namespace

void draw(int op, int width, void* out, const long long* positions, long long count,
          unsigned long long seed, unsigned long long first_block, const unsigned* words) {
  const Source source{static_cast<RandomOp>(op), seed, first_block, words};
  for (long long done = 0; done < count;) {
    done += draw_tile(source, width, static_cast<std::byte*>(out) + done * width, positions + done,
                      count - done);
  }
}

void draw_blocks(RandomOp op, void* out, std::uint64_t seed, std::uint64_t first_block,
                 std::int64_t count) {
  const Source source{op, seed, first_block, nullptr};
  Tile tile;
  for (std::int64_t done = 0; done < count; done += tile.count) {
    tile.set_consecutive(static_cast<std::uint64_t>(done),
                         static_cast<int>(std::min<std::int64_t>(tile_blocks, count - done)));
    loops().fill(source, tile);
    std::memcpy(static_cast<std::byte*>(out) + done * block_bytes, tile.words.data(),
                static_cast<std::size_t>(tile.count) * block_bytes);
  }
}

}  // namespace lazuli::runtime::cpu
