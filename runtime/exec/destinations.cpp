#include "runtime/exec/destinations.hpp"

#include "graph/base/text.hpp"

namespace lazuli::runtime {

std::span<std::byte> bytes_at(const Destination& destination) {
  return {static_cast<std::byte*>(destination.data),
          byte_count(graph::ResultType{destination.dtype, destination.shape})};
}

void check_destinations(std::string_view operation, std::span<const Destination> destinations,
                        std::span<const graph::ResultType> values) {
  if (destinations.size() != values.size())
    graph::refuse(operation, "there are ", destinations.size(), " destinations for ", values.size(),
                  " results");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Destination& to = destinations[i];
    if (to.shape != values[i].shape || to.dtype != values[i].dtype) {
      graph::refuse(operation, "the destination is ", to.dtype, " ", to.shape, " and the value is ",
                    values[i].dtype, " ", values[i].shape);
    }
    if (to.data == nullptr && graph::element_count(to.shape) != 0)
      graph::refuse(operation, "the destination of ", to.shape, " is null");
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (overlap(bytes_at(destinations[earlier]), bytes_at(to)))
        graph::refuse(operation, "destinations ", earlier, " and ", i, " overlap");
    }
  }
}

}  // namespace lazuli::runtime
