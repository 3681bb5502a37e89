#include <weftfft/plan.hpp>

#include "c/collective.hpp"

using namespace weft;
using namespace weft::c;

weftfft_status weftfft_space_create(MPI_Comm comm, const int64_t* shape, int axes, weftfft_element element,
                                    const weftfft_box* box, weftfft_space** space) {
  const auto read = [&] {
    return std::tuple{shape_from(&given(shape, "shape"), axes), element_from(element),
                      box_from(given(box, "box"), axes)};
  };
  return create_together(comm, space, read, [&](const Shape& extents, Element type, const Box& mine) {
    return weftfft_space{space_over(comm, extents, type, mine)};
  });
}

weftfft_status weftfft_space_create_f(MPI_Fint comm, const int64_t* shape, int axes, weftfft_element element,
                                      const weftfft_box* box, weftfft_space** space) {
  return from_fortran(comm, space, [&](MPI_Comm plain) {
    return weftfft_space_create(plain, shape, axes, element, box, space);
  });
}

weftfft_status weftfft_space_create_local(const int64_t* shape, int axes, weftfft_element element,
                                          weftfft_space** space) {
  return create(space, [&] {
    const Element type = element_from(element);
    return weftfft_space{axes == 0 ? Space(type) : Space(shape_from(&given(shape, "shape"), axes), type)};
  });
}

void weftfft_space_destroy(weftfft_space* space) { delete space; }
