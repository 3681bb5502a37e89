#include "bench/rivals/comparison.hpp"

#include <algorithm>

#include "bench/measuring.hpp"
#include "core/element.hpp"
#include "core/fail.hpp"
#include "device/device_state.hpp"

namespace weft::bench {

Comparison::Comparison(const Device& device, verify::OuterProbe& probe, const Transform& transform,
                       Direction direction)
    : device_(device),
      probe_(probe),
      transform_(transform),
      direction_(direction),
      plan_(device, transform, {.placement = Placement::in_place}),
      data_(device, plan_.output_element(), plan_.capacity_bytes() / bytes_of(plan_.output_element())),
      noise_(device, data_.element(), data_.size()),
      examples_({transform, Placement::in_place, verify::Data::outer}) {
  is_double(noise_.element()) ? fill_with_noise<double>(device, noise_)
                              : fill_with_noise<float>(device, noise_);
}

Variant Comparison::weft_variant() {
  return [this](Direction direction) -> Fft {
    return
        [this, direction] { direction == Direction::forward ? plan_.forward(data_) : plan_.inverse(data_); };
  };
}

void Comparison::restore_noise() {
  driver_of(device_).copy({}, address_of(data_), address_of(noise_), plan_.capacity_bytes());
}

// Each run starts from the same noise. The copy also keeps the device busy while the host queues the work.
double Comparison::median_milliseconds(const std::function<void()>& work) {
  const std::unique_ptr<Event> start = driver_of(device_).make_event(Timing::on);
  const std::unique_ptr<Event> end = driver_of(device_).make_event(Timing::on);
  return median_of(/*warm_ups=*/2, /*count=*/9, [&] {
    restore_noise();
    start->record({});
    work();
    end->record({});
    end->wait();
    return 1e3 * end->seconds_since(*start);
  });
}

double Comparison::copy_milliseconds() {
  return median_milliseconds([&] { restore_noise(); });
}

double Comparison::error_of(const Fft& fft) {
  verify::ArrayPart source{plan_.input_element(), plan_.input_box(), plan_.input_layout()};
  verify::ArrayPart result{plan_.output_element(), plan_.output_box(), plan_.output_layout()};
  const verify::Example& example = examples_.of(Direction::forward);
  const auto* given = &std::get<verify::OuterField>(example.source);
  const auto* wanted = &std::get<verify::OuterField>(example.result);
  long double scale = examples_.scale_for(transform_, Direction::forward);
  // The inverse gets a true spectrum, since the rivals do not ignore imaginary parts that should be zero.
  if (direction_ == Direction::inverse) {
    std::swap(source, result);
    std::swap(given, wanted);
    scale = 1 / scale / scale_of({transform_.shape, transform_.kinds}, Direction::inverse);
  }
  probe_.write(*given, source, data().as(source.element));
  fft();
  const Errors errors = probe_.compare(*wanted, scale, result, data().as(result.element)).relative();
  if (errors.largest >= error_bound(transform_))
    fail<Error>("The result is off by {:.1e}, and the bound is {:.1e}.", errors.largest,
                error_bound(transform_));
  return errors.l2;
}

Result Comparison::best_of(const std::vector<Variant>& variants) {
  Result best;
  for (const Variant& variant : variants) {
    try {
      const Fft fft = variant(direction_);
      const double error = error_of(fft);
      const double milliseconds = median_milliseconds(fft);
      if (best.milliseconds && *best.milliseconds <= milliseconds) continue;
      best.milliseconds = milliseconds;
      best.error = error;
    } catch (const Error& error) {
      best.faults.emplace_back(error.what());
    }
  }
  return best;
}

}  // namespace weft::bench
