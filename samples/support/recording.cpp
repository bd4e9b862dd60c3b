#include "samples/support/recording.hpp"

#include <filesystem>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "lazuli/lazuli.hpp"

#ifdef LAZULI_HAS_SNDFILE
#include <sndfile.h>
#endif

namespace sample {
namespace {

namespace lz = lazuli;

template <class... Parts>
[[noreturn]] void cannot_read(const std::string& path, const Parts&... cause) {
  std::ostringstream message;
  ((message << "cannot read '" << path << "': ") << ... << cause);
  throw std::runtime_error(message.str());
}

Recording read_audio(const std::string& path) {
#ifdef LAZULI_HAS_SNDFILE
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> file(sf_open(path.c_str(), SFM_READ, &info),
                                                           sf_close);
  if (!file) cannot_read(path, sf_strerror(nullptr));
  // By blocks, because a header may claim any length.
  std::vector<float> samples, block(std::size_t{4096} * info.channels);
  while (const sf_count_t count = sf_read_float(file.get(), block.data(), std::ssize(block))) {
    samples.insert(samples.end(), block.begin(), block.begin() + count);
  }
  if (sf_error(file.get()) != 0) cannot_read(path, sf_strerror(file.get()));
  return {lz::array(samples, {-1, info.channels}), static_cast<double>(info.samplerate)};
#else
  cannot_read(path, "this build reads only .npy files; install libsndfile1-dev and build again");
#endif
}

}  // namespace

Recording read_recording(const std::string& path, double npy_rate) {
  const std::filesystem::path extension = std::filesystem::path(path).extension();
  const bool is_numpy = extension == ".npy" || extension == ".NPY" || extension == ".npz";
  Recording recording = is_numpy ? Recording{lz::load_npy(path), npy_rate} : read_audio(path);
  lz::Array& x = recording.samples;
  if (lz::is_complex(x.dtype()) || x.ndim() < 1 || x.ndim() > 2) {
    cannot_read(path, "it holds ", x.dtype(), " of shape ", x.shape(),
                ", not real samples or samples by channels");
  }
  if (x.size() == 0) cannot_read(path, "it holds no samples");
  x = x.astype(lz::float32);
  // Libraries differ on which axis is the channels', and no recording has more of them than
  // samples.
  if (x.ndim() == 2) x = lz::mean(x, x.shape(0) < x.shape(1) && is_numpy ? 0 : 1);
  lz::eval(x);
  if (!lz::all(lz::isfinite(x)))
    cannot_read(path, "sample ", lz::argmin(lz::isfinite(x)), " is not finite");
  return recording;
}

AudioSink open_wav(const std::string& path, [[maybe_unused]] int rate) {
#ifdef LAZULI_HAS_SNDFILE
  const auto failure = [path](SNDFILE* file) {
    return std::runtime_error("cannot write '" + path + "': " + sf_strerror(file));
  };
  SF_INFO info{0, rate, 1, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 0, 0};
  SNDFILE* opened = sf_open(path.c_str(), SFM_WRITE, &info);
  if (opened == nullptr) throw failure(nullptr);
  const std::shared_ptr<SNDFILE> file(opened, sf_close);
  sf_command(file.get(), SFC_SET_CLIPPING, nullptr, SF_TRUE);
  std::cout << "writing " << path << '\n';
  return [=](const std::vector<float>& samples) {
    if (sf_write_float(file.get(), samples.data(), std::ssize(samples)) != std::ssize(samples))
      throw failure(file.get());
  };
#else
  std::cout << "no audio: for " << path << ", install libsndfile1-dev and build again\n";
  return [](const std::vector<float>& /*samples*/) {};
#endif
}

}  // namespace sample
