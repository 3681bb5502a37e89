#include "io/preview.hpp"

#include <limits>

#include "core/transform.hpp"
#include "io/pieces.hpp"
#include "tests/io/shared_folder.hpp"

namespace weft {
namespace {

using Field = std::function<double(const Shape&)>;

// The grey at these fractions of the height and the width.
int grey_at(const GreyImage& image, double down, double across) {
  const auto y = static_cast<Index>(down * static_cast<double>(image.height));
  const auto x = static_cast<Index>(across * static_cast<double>(image.width));
  return image.pixels.at(y * image.width + x);
}

class Previews : public SharedFolderTest {
 protected:
  // Every rank gets the picture, by way of a PNG file's bytes.
  GreyImage draw(Preview preview, const Shape& shape, Element element, const Field& field) {
    const Pieces pieces(my_slice(shape, static_cast<int>(shape.size()) - 1), 1000);
    for (Index i = 0; i < pieces.count(); ++i) {
      const Box box = pieces.at(i).box;
      const Pieces points(box, 1);
      std::vector<double> parts;
      for (Index point = 0; point < points.count(); ++point) {
        if (element == cf64) parts.push_back(0);
        parts.push_back(field(points.at(point).box.start));
      }
      preview.add(box, element, std::as_bytes(std::span(parts)));
    }
    const GreyImage image = preview.render(comm);
    std::string png;
    on_first_rank([&] {
      for (const std::byte byte : encode_png(image)) png += static_cast<char>(byte);
    });
    return decode_png(comm.broadcast(png, 0));
  }

  GreyImage volume(const Shape& shape, const Field& field) {
    return draw(Preview::of_volume(shape, f64), shape, f64, field);
  }

  GreyImage spectrum(const Shape& shape, const std::vector<Kind>& kinds, const Field& field) {
    const Transform transform = checked({.shape = shape, .kinds = kinds, .element = f64});
    return draw(Preview::of_spectrum(transform), output_shape(transform), output_element(transform), field);
  }
};

TEST_F(Previews, ShowTheMiddlePlaneOfAVolume) {
  const GreyImage image =
      volume({41, 16, 32}, [](const Shape& at) { return at[0] == 20 && at[1] < 8 ? 5 : -5; });
  EXPECT_EQ(image.height, 256);
  EXPECT_EQ(image.width, 512);
  EXPECT_EQ(grey_at(image, 0.49, 0.9), 255);
  EXPECT_EQ(grey_at(image, 0.51, 0.9), 0);
}

TEST_F(Previews, ShowTheLongAxesOfAThinVolume) {
  const GreyImage image =
      volume({45, 2, 300}, [](const Shape& at) { return at[1] == 1 && at[0] < 9 ? 1 : 0; });
  EXPECT_EQ(image.height, 45);
  EXPECT_EQ(image.width, 300);
  EXPECT_EQ(grey_at(image, 0.1, 0.5), 255);
  EXPECT_EQ(grey_at(image, 0.3, 0.5), 0);
}

TEST_F(Previews, CentreFrequencyZeroOnALogScale) {
  const GreyImage image = spectrum({16, 16, 16}, {Kind::c2c}, [](const Shape& at) {
    return at == Shape{0, 0, 0} ? 1e6 : at == Shape{0, 15, 2} ? 1e2 : 1;
  });
  EXPECT_EQ(grey_at(image, 8.5 / 16, 8.5 / 16), 255);
  EXPECT_EQ(grey_at(image, 7.5 / 16, 10.5 / 16), 85);
  EXPECT_EQ(grey_at(image, 9.5 / 16, 6.5 / 16), 0);
}

TEST_F(Previews, MirrorHalfASpectrum) {
  const GreyImage image =
      spectrum({16, 17}, {Kind::r2c}, [](const Shape& at) { return at == Shape{3, 8} ? 9 : 1; });
  EXPECT_EQ(grey_at(image, 11.5 / 16, 16.5 / 17), 255);
  EXPECT_EQ(grey_at(image, 5.5 / 16, 0.5 / 17), 255);
  EXPECT_EQ(grey_at(image, 11.5 / 16, 0.5 / 17), 0);
}

TEST_F(Previews, ShowOnlyTheKeptModes) {
  const Transform transform =
      checked({.shape = {40, 50}, .kinds = {Kind::r2c}, .element = f64, .modes = {16, 17}});
  const Field field = [](const Shape& at) { return at == Shape{13, 8} ? 9 : 1; };
  EXPECT_EQ(draw(Preview::of_spectrum(transform), {16, 9}, cf64, field).pixels,
            spectrum({16, 17}, {Kind::r2c}, field).pixels);
}

TEST_F(Previews, KeepACosineSpectrumInItsCorner) {
  const GreyImage image = spectrum({5, 16, 16}, {Kind::none, Kind::dct2, Kind::dct2},
                                   [](const Shape& at) { return at == Shape{2, 0, 0} ? -9 : 0; });
  EXPECT_EQ(grey_at(image, 0, 0), 255);
  EXPECT_EQ(grey_at(image, 0.5, 0.5), 0);
}

TEST_F(Previews, BinALongLineWithoutLosingAPeak) {
  const GreyImage image =
      spectrum({10'000}, {Kind::c2c}, [](const Shape& at) { return at[0] == 2503 ? 9 : 1; });
  EXPECT_LE(image.width, Preview::kLongestSide);
  EXPECT_EQ(image.height, 32);
  EXPECT_EQ(grey_at(image, 0.5, 0.7503), 255);
}

TEST_F(Previews, DrawWhatIsNotFiniteBlack) {
  using Limits = std::numeric_limits<double>;
  const std::vector values{Limits::quiet_NaN(), Limits::infinity(), Limits::lowest(), 0.0, Limits::max()};
  const GreyImage image = volume({5}, [&](const Shape& at) { return values[at[0]]; });
  const std::vector greys{0, 0, 0, 128, 255};
  for (int i = 0; i < 5; ++i) EXPECT_EQ(grey_at(image, 0, (i + 0.5) / 5), greys[i]);
  EXPECT_EQ(grey_at(spectrum({4, 4}, {Kind::c2c}, [](const Shape&) { return 0; }), 0.5, 0.5), 0);
}

}  // namespace
}  // namespace weft
