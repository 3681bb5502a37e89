#pragma once

#include <cmath>
#include <filesystem>
#include <vector>

#include "core/descriptor.hpp"
#include "io/outputs.hpp"
#include "tomo/pipeline/settings.hpp"

namespace weft::tomo {

/// Turns attenuation per pixel into the numbers that are stored. Where 16 bits are to span all values, the
/// slices wait in a nameless file until the last one is known.
class SliceEncoder {
 public:
  /// Not collective. Such a file goes beside `output`.
  SliceEncoder(const Settings& settings, const std::filesystem::path& output, BoxSink sink);

  /// Not collective. For boxes of whole rows.
  void add(const Box& box, std::span<const float> values);
  /// Collective. Hands on what has waited, and records the scale.
  void finish(const Communicator& comm, Attributes& attributes);

 private:
  void encode(const Box& box);
  void check_call(bool has_passed) const;

  double factor_;
  bool is_uint16_;
  ValueRange range_;
  std::filesystem::path output_;
  BoxSink sink_;
  Descriptor waiting_file_;
  std::vector<Box> waiting_;
  std::vector<float> piece_;
  Index clipped_ = 0;
};

}  // namespace weft::tomo
