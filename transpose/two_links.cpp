#include "transpose/two_links.hpp"

#include <algorithm>
#include <array>

namespace weft {
namespace {

class TwoLinks final : public MessageTransport {
 public:
  TwoLinks(std::unique_ptr<MessageTransport> between_nodes, std::unique_ptr<MessageTransport> within_nodes)
      : links_{std::move(between_nodes), std::move(within_nodes)} {}

  void post(const ExchangeBuffers& buffers, int chunk) override {
    link(buffers, true).post(beside_other(buffers), chunk);
  }
  void complete(const ExchangeBuffers& buffers) override {
    link(buffers, true).complete(beside_other(buffers));
  }
  void advance() override { std::ranges::for_each(links_, &MessageTransport::advance); }
  bool stop_receiving() override {
    return std::ranges::count(links_, false, &MessageTransport::stop_receiving) == 0;
  }

 private:
  /// The exchange's own, or the other.
  MessageTransport& link(const ExchangeBuffers& buffers, bool is_own) {
    return *links_.at(buffers.exchange.stays_within_nodes == is_own ? 1 : 0);
  }
  ExchangeBuffers beside_other(ExchangeBuffers buffers) {
    buffers.beside = &link(buffers, false);
    return buffers;
  }

  std::array<std::unique_ptr<MessageTransport>, 2> links_;
};

}  // namespace

std::vector<std::vector<Exchange>> exchanges_by_link(std::span<const Exchange> exchanges) {
  std::vector<std::vector<Exchange>> links(2);
  for (const Exchange& exchange : exchanges) links[exchange.stays_within_nodes ? 1 : 0].push_back(exchange);
  if (links.back().empty()) links.pop_back();
  return links;
}

std::unique_ptr<MessageTransport> make_for_each_link(std::span<const Exchange> exchanges,
                                                     const TransportMaker& make) {
  const std::vector<std::vector<Exchange>> links = exchanges_by_link(exchanges);
  std::unique_ptr<MessageTransport> first = make(links.front());
  if (links.size() == 1) return first;
  return std::make_unique<TwoLinks>(std::move(first), make(links.back()));
}

}  // namespace weft
