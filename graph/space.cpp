#include "graph/space.hpp"

#include "core/box.hpp"
#include "core/fail.hpp"

namespace weft {

using detail::SpaceState;

const SpaceState& SpaceState::of(const Space& space) {
  if (!space.state_) fail<UsageError>("The space has been moved from.");
  return *space.state_;
}

Domain spectrum_domain(const Transform& transform, const Box& box) {
  return {output_shape(transform), box, output_element(transform), transform};
}

Space::Space(std::shared_ptr<const SpaceState> state) : state_(std::move(state)) {}
Space::Space(const Shape& shape, Element element)
    : Space(SpaceState{{checked({shape, {Kind::none}, element}).shape, whole(shape), element}}.wrap()) {}
Space::Space(Element element) : Space(SpaceState{{.element = element}}.wrap()) {}

const Shape& Space::shape() const { return SpaceState::of(*this).domain.shape; }
const Box& Space::box() const { return SpaceState::of(*this).domain.box; }
Element Space::element() const { return SpaceState::of(*this).domain.element; }

}  // namespace weft
