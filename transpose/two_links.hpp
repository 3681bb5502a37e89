#pragma once

#include <functional>

#include "transpose/message_transport.hpp"

// With pencils, the messages within nodes go on beside those between nodes. A transport keeps its chunks in
// order, so each of the two links has its own.
namespace weft {

/// The exchanges between nodes, and then those within nodes if there are any.
std::vector<std::vector<Exchange>> exchanges_by_link(std::span<const Exchange> exchanges);

using TransportMaker = std::function<std::unique_ptr<MessageTransport>(std::span<const Exchange>)>;

/// Calls `make` for each link, and joins the transports.
std::unique_ptr<MessageTransport> make_for_each_link(std::span<const Exchange> exchanges,
                                                     const TransportMaker& make);

}  // namespace weft
