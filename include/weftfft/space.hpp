#pragma once

#include <memory>
#include <weftfft/types.hpp>

namespace weft {

namespace detail {
struct SpaceState;
}

/// Where the elements of arrays lie: a global shape, this rank's box, and the ranks that hold the rest. A
/// plan's spectrum() also knows their frequencies. Whatever is made on a space of several ranks is
/// collective.
class WEFTFFT_API Space {
 public:
  /// A whole array on one device.
  Space(const Shape& shape, Element element);
  /// For flat arrays on one device, of any size that is the same within a call. Its shape has no axes.
  explicit Space(Element element);

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] const Box& box() const;
  [[nodiscard]] Element element() const;

 private:
  friend struct detail::SpaceState;
  explicit Space(std::shared_ptr<const detail::SpaceState> state);

  std::shared_ptr<const detail::SpaceState> state_;
};

}  // namespace weft
