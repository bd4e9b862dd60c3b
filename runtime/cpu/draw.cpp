#include "runtime/cpu/draw.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "codegen/source.hpp"
#include "graph/philox.hpp"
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

constexpr int function_named(std::string_view name) {
  const auto& names = codegen::array_functions;
  return static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
}

template <int function, class T>
void apply(T* out, const T* x, int count) {
  if constexpr (sizeof(T) == sizeof(float)) {
    map_float(function, out, x, nullptr, count);
  } else {
    map_double(function, out, x, nullptr, count);
  }
}

/// `graph::philox` on a group of blocks, with each round as a loop that vectorises.
[[gnu::always_inline]] inline void philox_group(const Source& source, const std::uint64_t* blocks,
                                                std::uint32_t* words) {
  using namespace graph;
  alignas(64) std::array<std::array<std::uint32_t, group>, 4> x;
  for (int i = 0; i < group; ++i) {
    const std::uint64_t block = source.first_block + blocks[i];
    x[0][i] = low_word(block >> philox_subsequence_bits);
    x[1][i] = high_word(block >> philox_subsequence_bits);
    x[2][i] = low_word(block) % (1U << philox_subsequence_bits);
    x[3][i] = 0;
  }
  std::array key = {low_word(source.seed), high_word(source.seed)};
  for (int round = 0; round < philox_rounds; ++round) {
    for (int i = 0; i < group; ++i) {
      const std::uint32_t a = x[0][i];
      const std::uint32_t b = x[2][i];
      x[0][i] = high_word(std::uint64_t{b} * philox_multipliers[1]) ^ x[1][i] ^ key[0];
      x[2][i] = high_word(std::uint64_t{a} * philox_multipliers[0]) ^ x[3][i] ^ key[1];
      x[1][i] = b * philox_multipliers[1];
      x[3][i] = a * philox_multipliers[0];
    }
    key = {key[0] + philox_key_steps[0], key[1] + philox_key_steps[1]};
  }
  for (int i = 0; i < group; ++i) {
    for (int lane = 0; lane < 4; ++lane) words[4 * i + lane] = x[lane][i];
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
  apply<function_named("log")>(logs.data(), logs.data(), pairs);
  apply<function_named("sin")>(sines.data(), cosines.data(), pairs);
  apply<function_named("cos")>(cosines.data(), cosines.data(), pairs);
  for (int i = 0; i < pairs; ++i) {
    const T radius = std::sqrt(-2 * logs[i]);
    normals[2 * i] = sines[i] * radius;
    normals[2 * i + 1] = cosines[i] * radius;
  }
  std::memcpy(tile.words.data(), normals.data(), 2 * sizeof(T) * static_cast<std::size_t>(pairs));
}

[[gnu::always_inline]] inline void fill_tile(const Source& source, Tile& tile) {
  const int padded = tile.padded_count();
  std::fill(tile.blocks.begin() + tile.count, tile.blocks.begin() + padded, tile.blocks[0]);
  if (source.words != nullptr) {
    for (int i = 0; i < padded; ++i) {
      std::memcpy(&tile.words[4 * i], source.words + 4 * tile.blocks[i], block_bytes);
    }
  } else {
    for (int i = 0; i < padded; i += group) {
      philox_group(source, &tile.blocks[i], &tile.words[4 * i]);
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
#define LAZULI_DEFINE_LOOPS(name, attributes)                                             \
  attributes void name##_fill(const Source& source, Tile& t) { fill_tile(source, t); }    \
  attributes bool name##_run(const long long* p, int n) { return are_consecutive(p, n); } \
  constexpr Loops name{name##_fill, name##_run};

LAZULI_DEFINE_LOOPS(baseline_loops, )
#ifdef __x86_64__
LAZULI_DEFINE_LOOPS(avx2_loops, [[gnu::target("avx2")]])
LAZULI_DEFINE_LOOPS(avx512_loops, [[gnu::target("avx512f,avx512dq,avx512vl")]])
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
