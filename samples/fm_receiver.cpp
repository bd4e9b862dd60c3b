// A broadcast FM receiver: from I/Q samples to sound, a block at a time, so that a recording may be
// of any length.
#include <algorithm>
#include <cmath>
#include <complex>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"
#include "samples/support/iq_file.hpp"
#include "samples/support/recording.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

constexpr double pi = std::numbers::pi;
/// In Hz: how far the loudest sound moves the carrier, and the bands that the filters keep.
constexpr double deviation = 75e3, channel_edge = 100e3, audio_edge = 16e3;
/// The least rate at which a station is demodulated, and the rate that the sound comes near.
constexpr double channel_rate = 240e3, usual_audio_rate = 48e3;
/// The generated station's tone, in Hz, and its loudness.
constexpr double tone = 1000, tone_level = 0.8;

/// A low-pass filter that keeps every `factor`th sample of a stream.
class Decimator {
 public:
  Decimator(std::int64_t factor, double cutoff, lz::DType dtype)
      : factor_(factor),
        taps_(lz::dsp::firwin(span * factor + 1, {cutoff})),
        past_(lz::zeros({span * factor}, dtype)) {}

  /// Every block but the last must be a multiple of the factor.
  Array operator()(const Array& block) {
    const Array joined = lz::concatenate({past_, block});
    const Array output = lz::dsp::upfirdn(taps_, joined, 1, factor_);
    past_ = lz::copy(joined(lz::Slice{block.size(), {}}));
    return output(lz::Slice{span, span + (block.size() + factor_ - 1) / factor_});
  }

 private:
  static constexpr std::int64_t span = 32;  // of the filter, in samples of its output
  std::int64_t factor_;
  Array taps_, past_;
};

/// `exp(2 pi i cycles)`. Phases stay in float64 until the whole cycles are gone.
Array phasor(const Array& cycles) {
  return lz::polar(1.0, (2 * pi * (cycles - lz::floor(cycles))).astype(lz::float32));
}

/// The rates of the receiver's stages.
struct Rates {
  double input;
  std::int64_t first_factor =
      std::max<std::int64_t>(1, std::llround(std::floor(input / channel_rate)));
  double channel = input / static_cast<double>(first_factor);
  std::int64_t second_factor = std::llround(channel / usual_audio_rate);
  double audio = channel / static_cast<double>(second_factor);
};

class Receiver {
 public:
  Receiver(const Rates& rates, double offset, double microseconds)
      : rates_(rates),
        offset_(offset),
        pole_(std::exp(-1e6 / (microseconds * rates.channel))),
        channel_filter_(rates.first_factor, 2 * channel_edge / rates.input, lz::complex64),
        audio_filter_(rates.second_factor, 2 * audio_edge / rates.channel, lz::float32) {}

  /// The sound of the next block, which starts at sample `first` of the recording.
  Array operator()(const Array& block, std::int64_t first) {
    const Array n = lz::arange(block.size(), lz::float64) + first;
    const Array tuned = lz::copy(block * phasor(n * (-offset_ / rates_.input)));
    const Array station = lz::concatenate({previous_, channel_filter_(tuned)});

    // The sound is the speed at which the phase turns. Silence has no phase.
    const Array turn = station(lz::Slice{1, {}}) * lz::conj(station(lz::Slice{0, -1}));
    const Array sound =
        lz::where(turn == 0, 0, lz::angle(turn)) * (rates_.channel / (2 * pi * deviation));

    // Stations boost their treble, and one pole takes that out again.
    const auto [flat, state] = lz::dsp::lfilter(lz::array({1 - pole_}), lz::array({1.0, -pole_}),
                                                sound, {.state = emphasis_});
    previous_ = station(lz::Slice{-1, {}});
    emphasis_ = state;
    lz::eval(flat, previous_, state);
    return audio_filter_(flat);
  }

 private:
  Rates rates_;
  double offset_, pole_;
  Decimator channel_filter_, audio_filter_;
  Array previous_ = lz::zeros({1}, lz::complex64);
  std::optional<Array> emphasis_;
};

/// Spectra at a few hundred even steps through a recording.
class Waterfall {
 public:
  explicit Waterfall(const sample::IqSource& source)
      : source_(source), step_(std::max(span, source.size / 400)) {}

  void add(const Array& block, std::int64_t first) {
    if (block.size() < span) return;
    for (; next_ < first + block.size(); next_ += step_) {
      const std::int64_t start = std::min(next_ - first, block.size() - span);
      const Array power = lz::dsp::welch(block(lz::Slice{start, start + span}),
                                         {.nperseg = bins,
                                          .detrend = lz::dsp::Detrend::none,
                                          .scaling = lz::dsp::Scaling::spectrum})
                              .power;
      const auto row = (10 * lz::log10(lz::fftshift(power) + 1e-20)).to_vector<float>();
      levels_.insert(levels_.end(), row.begin(), row.end());
    }
  }

  void save(const std::string& title, const std::string& path) const {
    if (levels_.empty()) {
      std::cout << "no picture: the recording has under " << span << " samples\n";
      return;
    }
    const double loudest = *std::ranges::max_element(levels_), edge = source_.rate / 2000;
    sample::Figure figure;
    figure.panel(title, {"Offset (kHz)", -edge, edge},
                 {"Time (s)", 0, static_cast<double>(source_.size) / source_.rate});
    figure.heat_map(lz::array(levels_, {-1, bins}), {"Level (dB)", loudest - 60, loudest});
    figure.save(path);
  }

 private:
  static constexpr std::int64_t span = 4096, bins = 512;
  sample::IqSource source_;
  std::int64_t step_, next_ = 0;
  std::vector<float> levels_;
};

/// A station at the centre that sends a tone, a stronger one 600 kHz up that warbles, and noise.
sample::IqSource two_stations(double seconds) {
  constexpr double rate = 2.4e6;
  const auto read = [](std::int64_t first, std::int64_t count) {
    const Array t = (lz::arange(count, lz::float64) + first) / rate;
    const auto cycles = [&t](double pitch, double level) {
      return level * deviation / (2 * pi * pitch) * lz::sin(2 * pi * pitch * t);
    };
    return 0.2 * phasor(cycles(tone, tone_level)) +
           0.6 * phasor(600e3 * t + cycles(3, 0.6) + cycles(2500, 0.3)) +
           lz::Generator(first).normal({count}, {.dtype = lz::complex64}) * 0.01;
  };
  return {rate, std::llround(seconds * rate), read};
}

/// The tone must come out at the level that de-emphasis leaves, and with little else.
void check_tone(const std::vector<float>& sound, const Rates& rates, double microseconds) {
  // Whole periods, after the filters have settled.
  const auto period = std::llround(rates.audio / tone);
  const Array x = lz::array(sound)(lz::Slice{10 * period, std::ssize(sound) / period * period});
  const Array wave = phasor(lz::arange(x.size(), lz::float64) * (tone / rates.audio));
  const Array amplitude = 2 * lz::mean(x * lz::conj(wave));
  sample::check_near("the tone's level", lz::abs(amplitude).item<double>(),
                     tone_level / std::hypot(1, 2 * pi * tone * microseconds / 1e6), 0.005);
  sample::check_below("the level of all else",
                      lz::sqrt(lz::mean(lz::square(x - lz::real(amplitude * wave)))).item<double>(),
                      0.005);
}

void check_tuning(const sample::IqSource& source, double offset) {
  if (source.rate <= 2 * channel_edge || source.rate > 1e9) {
    throw std::invalid_argument("the rate is " + std::to_string(std::llround(source.rate)) +
                                " samples a second, and must be over 200000 and at most 1e9");
  }
  if (std::abs(offset) > source.rate / 2) {
    throw std::invalid_argument("--offset is outside the recording, which reaches " +
                                std::to_string(std::llround(source.rate / 2)) + " Hz either way");
  }
}

void fm_receiver(sample::CommandLine& options) {
  double offset = 0, rate = 0, microseconds = 75, seconds = 2;
  std::int64_t block = 1 << 20;
  std::string path, format, wav = "fm_receiver.wav", picture = "fm_receiver.png", numbers;
  options.add("--offset", offset, -1e9, 1e9, "Hz from the recording's centre to the station");
  options.add("--rate", rate, 0, 1e9, "samples a second; 0 takes it from the metadata");
  options.add("--format", format, "cu8, ci16, cf32... (default by metadata or extension)");
  options.add("--deemphasis", microseconds, 1, 100, "microseconds: 75 in America, 50 in Europe");
  options.add("--block", block, 8192, 1 << 26, "about how many samples to take at a time");
  options.add("--seconds", seconds, 0.1, 600, "the length of the generated recording");
  options.add("--audio", wav, "the sound, as a WAV file");
  options.add("--out", picture, "the waterfall");
  options.add("--save", numbers, "also write the sound to this .npy file");
  options.add("RECORDING", path, "SigMF or raw I/Q (default two generated stations)");
  options.parse();

  const sample::IqSource source =
      path.empty() ? two_stations(seconds) : sample::open_iq(path, format, rate);
  check_tuning(source, offset);
  for (const auto& input : source.files) {
    for (const std::string& output : {wav, picture, numbers}) {
      if (std::error_code absent; std::filesystem::equivalent(input, output, absent))
        throw std::invalid_argument("'" + output + "' is the recording, and would be overwritten");
    }
  }
  const Rates rates{source.rate};
  const std::int64_t factor = rates.first_factor * rates.second_factor;
  block = (block + factor - 1) / factor * factor;
  std::cout << "device: " << lz::default_device() << '\n'
            << source.size << " samples at " << rates.input << " Hz make sound at " << rates.audio
            << " Hz\n";

  Receiver receiver(rates, offset, microseconds);
  Waterfall waterfall(source);
  const sample::AudioSink play = sample::open_wav(wav, static_cast<int>(std::lround(rates.audio)));
  const bool is_checked = path.empty() && offset == 0;
  std::vector<float> kept;
  sample::Progress progress(source.size);
  for (std::int64_t first = 0; first < source.size; first += block) {
    const Array samples = source.read(first, std::min(block, source.size - first));
    lz::eval(samples);
    const auto sound = receiver(samples, first).to_vector<float>();
    play(sound);
    if (is_checked || !numbers.empty()) kept.insert(kept.end(), sound.begin(), sound.end());
    waterfall.add(samples, first);
    progress.reached(first + samples.size());
  }

  if (is_checked) check_tone(kept, rates, microseconds);
  if (!numbers.empty()) lz::save_npy(numbers, lz::array(kept));
  waterfall.save(
      path.empty() ? "Two generated stations" : std::filesystem::path(path).filename().string(),
      picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Turns a recording of FM radio into sound and a waterfall.",
                     fm_receiver);
}
