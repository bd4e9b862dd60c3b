// The one form of every error about a file.
#pragma once

#include <filesystem>
#include <system_error>

#include "graph/base/text.hpp"
#include "lazuli/errors.hpp"

namespace lazuli::runtime {

/// Does `work`, and puts `attempt` and the file's name before the cause of a failure.
template <class Work>
auto on_file(std::string_view attempt, const std::filesystem::path& path, const Work& work) {
  const auto because = [&](std::string_view cause) {
    return graph::text(attempt, " '", path.string(), "': ", cause);
  };
  try {
    return work();
  } catch (const FileError& error) {
    throw FileError(because(error.what()));
  } catch (const std::system_error& error) {
    throw FileError(because(error.code().message()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(because("the host has no room for its contents"));
  }
}

}  // namespace lazuli::runtime
