#pragma once

#include <future>

#include "io/outputs.hpp"
#include "tomo/pipeline/settings.hpp"
#include "tomo/pipeline/tally.hpp"

namespace weft::tomo {

/// The files of a reconstruction while it is made. The disk takes the slices in the background, and a journal
/// records how many are safe there. From its first entry on, the files outlive a job that ends early. All
/// calls but add() are collective. The communicator and the settings must outlive it.
class SliceFiles {
 public:
  /// With `names.resume`, it goes on with what a job with the same `terms` has left. Only rank 0 needs those.
  SliceFiles(const Communicator& comm, const OutputFlags& names, const Settings& settings,
             const Coding& coding, std::span<const std::filesystem::path> inputs, Entries terms);

  /// Waits for the room that the constructor claims in the background. All other calls come after it.
  void open();
  /// Of the slices that were there at the start.
  [[nodiscard]] const Tally& earlier() const { return earlier_; }
  [[nodiscard]] Location location() const { return outputs_.location(); }

  void add(const Box& box, std::span<const float> values);
  /// All ranks have added those slices. `tally.values` is filled in here. It records what has reached the
  /// disk since the last call, or with `waits` all that was on its way there.
  void reach(const Tally& tally, bool waits);
  /// For a job that no other could finish.
  void discard();
  /// Adds the scale of 16-bit values to the attributes, and gives the files their names.
  void finish(Attributes& attributes);

 private:
  /// The file that takes the slices as they come.
  [[nodiscard]] const VolumeFile& first_file() const { return floats_ ? *floats_ : volume_.value(); }
  [[nodiscard]] std::optional<UnfinishedVolume> find_earlier(const std::filesystem::path& output);
  void open_floats();
  [[nodiscard]] ValueTally values_of_all() const;
  void record(const Tally& tally);
  void set_kept(bool is_kept);
  void encode_floats(const ValueRange& range);
  [[nodiscard]] GreyImage picture() const;

  const Communicator& comm_;
  const Settings& settings_;
  Coding coding_;
  Destination destination_;
  Entries terms_;
  Outputs outputs_;
  std::optional<VolumeFile> volume_;
  /// Where 16 bits are to span all values, the slices wait here until the last one is known.
  std::optional<TemporaryFile> floats_name_;
  std::optional<VolumeFile> floats_;
  /// On rank 0.
  std::optional<Journal> journal_;
  /// The files are an earlier job's.
  bool goes_on_ = false;
  Tally earlier_;
  /// Of what this rank has added.
  ValueTally values_;
  Index recorded_ = 0;
  /// What is on its way to the disk. Last, since its destructor waits for that.
  std::optional<Tally> flushed_;
  std::future<void> flush_;
};

}  // namespace weft::tomo
