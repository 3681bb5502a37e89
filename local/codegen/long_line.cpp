#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "local/codegen/arrays.hpp"
#include "local/codegen/convolution.hpp"
#include "local/codegen/kernel.hpp"
#include "local/codegen/line_formulas.hpp"
#include "local/codegen/packing.hpp"
#include "local/codegen/response.hpp"
#include "local/codegen/window.hpp"
#include "local/planner/pass_tables.hpp"

namespace weft::codegen {
namespace {

/// One kernel of the four-step split. A long line in scratch has a digit for each level, the first being the
/// slowest. The tile's lines are its pieces: the points that differ only in this level's digit.
class LongLine {
 public:
  explicit LongLine(const Block& block)
      : block_(block),
        frame_(block.frame),
        pass_(frame_.pass),
        kernel_(frame_.kernel),
        lengths_(pass_.method.level_lengths()),
        below_(dense_strides(lengths_)[kernel_.level]),
        stages_(block),
        load_(array_source(frame_, line_map())),
        store_(multiplied(frame_, line_map(), array_sink(frame_, line_map()))),
        formulas_(formulas_for(frame_, padded(frame_, load_), cropped(frame_, store_))) {}

  void split() const {
    Source source = scratch_source();
    if (kernel_.from == End::array) {
      source = pass_.method.is_convolution() ? chirped(frame_, formulas_.source) : formulas_.source;
    }
    stages_.forward([&](const Int& line, const Int& i) { return source(line, position(line, i)); },
                    [&](const Int& line, const Int& k, const Complex& z) {
                      const Complex turned = z * twiddle(line, k);
                      scratch_sink()(line, position(line, k), turned);
                    });
  }

  // Here the pieces are numbered by their frequency, so that neighbours in the tile store next to each other.
  void finish() const {
    stages_.forward(
        [&](const Int& line, const Int& i) {
          const Shape pitches = dense_strides(lengths_);
          Int at = i;
          Int rest = piece(line);
          for (int level = 0; level < kernel_.level; ++level) {
            at = at + rest % lengths_[level] * pitches[level];
            rest = rest / lengths_[level];
          }
          return scratch_source()(line, at);
        },
        [&](const Int& line, const Int& k, const Complex& z) {
          core_sink()(line, piece(line) + k * kernel_.pieces, z);
        });
  }

  void convolve() const {
    const Table spectrum = kernel_spectrum(pass_);
    stages_.convolve(
        [&](const Int& line, const Int& i) { return scratch_source()(line, position(line, i)); },
        [&](const Int& line, const Int& k, const Complex& z) {
          return z * frame_.entry(spectrum, position(line, k));
        },
        [&](const Int& line, const Int& i, const Complex& z) { scratch_sink()(line, position(line, i), z); });
  }

  // The inverse of a split, as the conjugate of its transpose.
  void merge() const {
    const Sink sink = kernel_.level == 0 ? chirped(frame_, core_sink()) : scratch_sink();
    stages_.mirrored(
        [&](const Int& line, const Int& k) {
          const Complex z = scratch_source()(line, position(line, k));
          return conj(z) * twiddle(line, k);
        },
        [&](const Int& line, const Int& i, const Complex& z) { sink(line, position(line, i), conj(z)); });
  }

  void untangle() const {
    const Index m = pass_.reduction.length;
    block_.run_ahead(
        {},
        [&](const Int& line, const Int&) {
          const Int k = piece(line);
          return Points{scratch_source()(line, k), scratch_source()(line, (m - k) % m)};
        },
        [&](const Int& line, const Int&, const Points& z) {
          formulas_.pair_sink(line, piece(line), z[0], z[1]);
        });
  }

  void fold() const {
    const Source results = folded(frame_, load_);
    block_.run({}, [&](const Int& line, const Int&) {
      const Int i = piece(line);
      store_(line, i, results(line, i));
    });
  }

  void pack() const {
    block_.run({}, [&](const Int& line, const Int&) {
      store_packed_group(frame_, line_map(), load_, line, piece(line));
    });
  }

 private:
  [[nodiscard]] LineMap line_map() const {
    return [this](const Int& line) { return long_line(line); };
  }

  [[nodiscard]] Int long_line(const Int& line) const {
    const Int number = block_.number_of(line);
    return pass_.interleaved_scratch ? number % frame_.line_count : number / kernel_.pieces;
  }

  [[nodiscard]] Int piece(const Int& line) const {
    const Int number = block_.number_of(line);
    return pass_.interleaved_scratch ? (number / frame_.line_count).within({0, kernel_.pieces - 1})
                                     : number % kernel_.pieces;
  }

  /// Of a piece's point `i` within its long line.
  [[nodiscard]] Int position(const Int& line, const Int& i) const {
    const Int above = piece(line) / below_;
    return (above * lengths_[kernel_.level] + i) * below_ + piece(line) % below_;
  }

  [[nodiscard]] Complex twiddle(const Int& line, const Int& k) const {
    const SplitTwiddles tables = split_twiddles(pass_.method, kernel_.level);
    const Int column = piece(line) % below_;
    const Complex low = frame_.entry(tables.low, k % tables.low.rows.count, column);
    return low * frame_.entry(tables.high, k / tables.low.rows.count, column);
  }

  [[nodiscard]] Int scratch_index(const Int& line, const Int& at) const {
    const Index lines = pass_.lines_per_round;
    const Index length = pass_.method.fft_length();
    const Int slot = pass_.scratch_slots > 1 ? frame_.first_line / lines % pass_.scratch_slots : Int(0);
    return slot * (lines * length) +
           (pass_.interleaved_scratch ? at * lines + long_line(line) : long_line(line) * length + at);
  }

  [[nodiscard]] Source scratch_source() const {
    return [this](const Int& line, const Int& at) {
      const Int index = scratch_index(line, at);
      return frame_.source(true, frame_.buffer_or_overflow("source")).load(index);
    };
  }

  [[nodiscard]] Sink scratch_sink() const {
    return [this](const Int& line, const Int& at, const Complex& z) {
      const Int index = scratch_index(line, at);
      frame_.target(true, frame_.buffer_or_overflow("target")).store(index, z);
    };
  }

  /// Takes the core's outputs.
  [[nodiscard]] Sink core_sink() const { return kernel_.to == End::array ? formulas_.sink : scratch_sink(); }

  const Block& block_;
  Frame& frame_;
  const PassPlan& pass_;
  const KernelPlan& kernel_;
  Shape lengths_;
  /// The distance between the points of a piece.
  Index below_;
  Stages stages_;
  Source load_;
  Sink store_;
  LineFormulas formulas_;
};

}  // namespace

void record_long_line(const Block& block) {
  const LongLine line(block);
  switch (block.frame.kernel.role) {
    case Role::split: line.split(); break;
    case Role::finish: line.finish(); break;
    case Role::convolve: line.convolve(); break;
    case Role::merge: line.merge(); break;
    case Role::untangle: line.untangle(); break;
    case Role::fold: line.fold(); break;
    case Role::pack: line.pack(); break;
    case Role::whole: break;
  }
}

}  // namespace weft::codegen
