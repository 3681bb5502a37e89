#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>
#include <weftfft/types.hpp>

#include "io/png.hpp"
#include "transpose/communicator.hpp"

namespace weft {

/// A picture of the middle plane of an array, made from its pieces as they pass by.
class Preview {
 public:
  /// Longer axes are binned.
  static constexpr Index kLongestSide = 1024;

  /// Of plain data: real values as they are, complex ones by magnitude.
  static Preview of_volume(const Shape& shape, Element element);
  /// Of a checked transform's output: log magnitude, on the plane through frequency zero. On an FFT axis that
  /// frequency is at the centre, and the half that r2c leaves out is drawn from its mirror image. With modes,
  /// it shows those that are kept.
  static Preview of_spectrum(const Transform& transform);

  /// Takes what lies in the plane from the values of a box. A real array may come as complex values.
  void add(const Box& box, Element element, std::span<const std::byte> values);
  /// Collective. The picture on rank 0, and nothing on the others.
  [[nodiscard]] GreyImage render(const Communicator& comm) const;

 private:
  /// One direction of the picture.
  struct Side {
    /// Negative for the height of a line's picture.
    int axis = -1;
    Index length = 1;
    bool is_periodic = false;
    Index bins = 1;

    /// This side's entry among numbers for each axis.
    [[nodiscard]] Index of(const Shape& numbers, Index otherwise) const {
      return axis < 0 ? otherwise : numbers[axis];
    }
    [[nodiscard]] Index bin_of(Index index) const;
    /// The index of the opposite frequency.
    [[nodiscard]] Index mirror(Index index) const { return is_periodic ? (length - index) % length : index; }
  };

  /// No kinds mean plain data.
  Preview(const Shape& shape, const std::vector<Kind>& kinds, Element element);
  void plot(Index row, Index column, std::complex<double> value);

  Element element_;
  bool is_spectrum_;
  bool is_halved_ = false;
  Box plane_;
  Side rows_;
  Side columns_;
  /// For each bin, the largest value of a spectrum or else the sum, and how many finite values it has had.
  std::vector<double> levels_;
  std::vector<double> counts_;
};

}  // namespace weft
