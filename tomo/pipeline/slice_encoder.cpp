#include "tomo/pipeline/slice_encoder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <numeric>

#include "io/pending_file.hpp"
#include "io/pieces.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

constexpr Index kPieceValues = Index{1} << 18;
constexpr double kLargestCode = 65'535;
constexpr double kCentimetre = 0.01;

}  // namespace

SliceEncoder::SliceEncoder(const Settings& settings, const std::filesystem::path& output, BoxSink sink)
    : factor_(settings.per_cm ? kCentimetre / settings.pixel_size.value() : 1),
      is_uint16_(settings.uint16),
      range_(settings.range.value_or(ValueRange{INFINITY, -INFINITY})),
      output_(output),
      sink_(std::move(sink)) {
  if (!is_uint16_ || settings.range) return;
  const TemporaryFile name(temporary_beside(target_of({output})));
  waiting_file_ =
      Descriptor(open(name.path().c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
  check_call(waiting_file_.is_open());
}

void SliceEncoder::check_call(bool has_passed) const {
  if (!has_passed) fail_to_write({output_}, errno);
}

void SliceEncoder::add(const Box& box, std::span<const float> values) {
  if (factor_ == 1 && !is_uint16_) return sink_(box, values);
  const Pieces pieces(box, std::max(kPieceValues, box.shape[2]));
  for (Index i = 0; i < pieces.count(); ++i) {
    const Piece piece = pieces.at(i);
    piece_.resize(piece.box.size());
    std::ranges::transform(values.subspan(piece.first, piece_.size()), piece_.begin(),
                           [&](float value) { return static_cast<float>(value * factor_); });
    if (!waiting_file_.is_open()) {
      encode(piece.box);
      continue;
    }
    const auto [least, most] = std::ranges::minmax(piece_);
    range_ = {std::min<double>(range_.low, least), std::max<double>(range_.high, most)};
    check_call(write_all(waiting_file_.number(),
                         {reinterpret_cast<const char*>(piece_.data()), piece_.size() * sizeof(float)}));
    waiting_.push_back(piece.box);
  }
}

void SliceEncoder::encode(const Box& box) {
  if (is_uint16_) {
    const double per_value = kLargestCode / (range_.high - range_.low);
    for (float& value : piece_) {
      const double code = std::round((value - range_.low) * per_value);
      const double kept = code >= 0 ? std::min(code, kLargestCode) : 0;
      clipped_ += kept == code ? 0 : 1;
      value = static_cast<float>(kept);
    }
  }
  sink_(box, piece_);
}

void SliceEncoder::finish(const Communicator& comm, Attributes& attributes) {
  if (!is_uint16_) return;
  for (const ValueRange& theirs : comm.gather(range_))
    range_ = {std::min(range_.low, theirs.low), std::max(range_.high, theirs.high)};
  if (range_.high == range_.low) range_.high += 1;
  together(comm, [&] {
    Bytes place = 0;
    for (const Box& box : waiting_) {
      piece_.resize(box.size());
      const Bytes size = box.size() * Bytes{sizeof(float)};
      errno = EIO;  // A short read sets none.
      check_call(pread(waiting_file_.number(), piece_.data(), size, place) == size);
      place += size;
      encode(box);
    }
  });
  const std::vector<Index> clipped = comm.gather(clipped_);
  attributes.insert({{"scale_factor", (range_.high - range_.low) / kLargestCode},
                     {"add_offset", range_.low},
                     {"clipped_count", std::reduce(clipped.begin(), clipped.end())}});
}

}  // namespace weft::tomo
