#include "runtime/cuda/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "graph/base/text.hpp"
#include "runtime/cuda/assembler_fault.hpp"
#include "runtime/cuda/driver.hpp"

namespace lazuli::runtime::cuda {
namespace {

constexpr std::size_t longest_message = 4000;

struct Nvrtc {
  SharedLibrary library =
      toolkit_library("NVRTC", graph::text("libnvrtc.so.", CUDA_VERSION / 1000));

  LAZULI_IMPORT(nvrtcVersion);
  LAZULI_IMPORT(nvrtcGetErrorString);
  LAZULI_IMPORT(nvrtcGetNumSupportedArchs);
  LAZULI_IMPORT(nvrtcGetSupportedArchs);
  LAZULI_IMPORT(nvrtcCreateProgram);
  LAZULI_IMPORT(nvrtcDestroyProgram);
  LAZULI_IMPORT(nvrtcCompileProgram);
  LAZULI_IMPORT(nvrtcGetProgramLogSize);
  LAZULI_IMPORT(nvrtcGetProgramLog);
  LAZULI_IMPORT(nvrtcGetCUBINSize);
  LAZULI_IMPORT(nvrtcGetCUBIN);
  LAZULI_IMPORT(nvrtcGetPTXSize);
  LAZULI_IMPORT(nvrtcGetPTX);

  int major = 0;
  int minor = 0;

  Nvrtc() {
    nvrtcVersion(&major, &minor);
    // NVRTC asks for this by name alone, which finds it only on the loader's path or if loaded.
    const std::string builtins = graph::text("libnvrtc-builtins.so.", major, ".", minor);
    SharedLibrary::try_open("NVRTC's builtins",
                            {std::filesystem::path(library.path()).replace_filename(builtins)});
  }
};

const Nvrtc& nvrtc() {
  static const auto* const loaded = new Nvrtc;
  return *loaded;
}

void check_nvrtc(nvrtcResult result, std::string_view action, std::string_view details = {}) {
  if (result == NVRTC_SUCCESS) return;
  throw DeviceError(graph::text("NVRTC could not ", action, ": ",
                                nvrtc().nvrtcGetErrorString(result), details.empty() ? "" : "\n",
                                details.substr(0, longest_message)));
}

/// The newest architecture that NVRTC knows and that is not past `capability`; 0 if there is none.
int nearest_architecture(int capability) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count), "list its targets");
  std::vector<int> known(static_cast<std::size_t>(count));
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(known.data()), "list its targets");
  int nearest = 0;
  for (const int architecture : known) {
    if (architecture <= capability) nearest = std::max(nearest, architecture);
  }
  return nearest;
}

std::string fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                  nvrtcResult (*get)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size), "give its result");
  std::string bytes(size, '\0');
  check_nvrtc(get(program, bytes.data()), "give its result");
  return bytes;
}

struct Output {
  std::string ptx, cubin;
};

Output run_nvrtc(const std::string& source, const std::vector<std::string>& options,
                 bool wants_cubin) {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  check_nvrtc(api.nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr),
              "take a kernel");
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram);

  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
  if (result != NVRTC_SUCCESS) {
    std::string messages = fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    std::erase(messages, '\0');
    check_nvrtc(result, "compile a kernel", messages);
  }
  return {fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX),
          wants_cubin ? fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN) : ""};
}

}  // namespace

Compiler::Compiler(int capability) : capability_(capability) {
  const Nvrtc& api = nvrtc();
  const int architecture = nearest_architecture(capability);
  if (architecture == 0) {
    throw DeviceError(graph::text(
        "NVRTC ", api.major, ".", api.minor, " cannot compile for a GPU of compute capability ",
        capability / 10, ".", capability % 10, ": build Lazuli with an older CUDA toolkit"));
  }
  makes_ptx_ = architecture != capability;
  options_ = {graph::text("--gpu-architecture=", makes_ptx_ ? "compute_" : "sm_", architecture),
              "--std=c++17", "--fmad=false", "--disable-warnings"};
  const int version = api.major * 100 + api.minor;
  // Kernels use no textures or device runtime, whose declarations are slow to parse.
  if (version >= 1204) options_.emplace_back("--minimal");
  // From 12.9 NVRTC starts the driver to keep a cache of its own, which would double ours.
  if (version >= 1209) options_.emplace_back("--no-cache");

  // Patch releases report one version, and differ in their files.
  std::error_code ignored;
  identity_ = graph::text("NVRTC ", api.major, ".", api.minor, " of ",
                          std::filesystem::file_size(api.library.path(), ignored), " bytes");
  for (const std::string& option : options_) identity_ += " " + option;
}

std::string Compiler::compile(const std::string& source) const {
  Output output = run_nvrtc(source, options_, !makes_ptx_);
  if (makes_ptx_) return std::move(output.ptx);  // which is searched for the fault when loaded
  if (!risks_lost_negation(output.ptx, capability_)) return std::move(output.cubin);
  std::vector<std::string> unoptimised = options_;
  unoptimised.emplace_back("--ptxas-options=-O0");
  return run_nvrtc(source, unoptimised, true).cubin;
}

void Compiler::check_syntax(const std::string& source) const {
  std::vector<std::string> options = options_;
  if (nvrtc().major * 100 + nvrtc().minor >= 1208) options.emplace_back("--fdevice-syntax-only");
  run_nvrtc(source, options, false);
}

}  // namespace lazuli::runtime::cuda
