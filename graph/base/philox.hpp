// The Philox4x32-10 stream of 32-bit words on the host, in cuRAND's order.
#pragma once

#include <array>
#include <cstdint>

namespace lazuli::graph {

using PhiloxBlock = std::array<std::uint32_t, 4>;

inline constexpr int philox_rounds = 10;
inline constexpr std::array<std::uint32_t, 2> philox_multipliers = {0xD2511F53, 0xCD9E8D57};
inline constexpr std::array<std::uint32_t, 2> philox_key_steps = {0x9E3779B9, 0xBB67AE85};
/// cuRAND deals consecutive blocks out to 2^16 subsequences in turn.
inline constexpr int philox_subsequence_bits = 16;

constexpr std::uint32_t low_word(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
constexpr std::uint32_t high_word(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); }

/// Words `4 * block` to `4 * block + 3` of the stream of `seed`.
constexpr PhiloxBlock philox(std::uint64_t seed, std::uint64_t block) {
  const std::uint64_t turn = block >> philox_subsequence_bits;
  const std::uint32_t subsequence = low_word(block) % (1U << philox_subsequence_bits);
  PhiloxBlock x = {low_word(turn), high_word(turn), subsequence, 0};
  std::array key = {low_word(seed), high_word(seed)};
  for (int round = 0; round < philox_rounds; ++round) {
    const std::uint64_t a = std::uint64_t{x[0]} * philox_multipliers[0];
    const std::uint64_t b = std::uint64_t{x[2]} * philox_multipliers[1];
    x = {high_word(b) ^ x[1] ^ key[0], low_word(b), high_word(a) ^ x[3] ^ key[1], low_word(a)};
    key = {key[0] + philox_key_steps[0], key[1] + philox_key_steps[1]};
  }
  return x;
}

/// The seed of a stream of its own, for a draw whose use of words is not known in advance.
constexpr std::uint64_t private_seed(std::uint64_t seed, std::uint64_t block) {
  const PhiloxBlock x = philox(seed, block);
  return (std::uint64_t{x[1] ^ x[3]} << 32) | (x[0] ^ x[2]);
}

}  // namespace lazuli::graph
