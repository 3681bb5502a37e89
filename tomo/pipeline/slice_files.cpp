#include "tomo/pipeline/slice_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <sstream>

#include "core/arithmetic.hpp"
#include "core/box.hpp"
#include "core/environment.hpp"
#include "core/threads.hpp"
#include "io/contact_sheet.hpp"
#include "io/earlier_file.hpp"
#include "tomo/pipeline/terms.hpp"
#include "transpose/agreement.hpp"

namespace weft::tomo {
namespace {

Entries from_first_rank(const Communicator& comm, const Entries& entries) {
  std::string text;
  for (const auto& [name, value] : entries) text += fmt::format("{}\n{}\n", name, value);
  std::istringstream lines(comm.broadcast(text, 0));
  Entries all;
  for (std::string name; std::getline(lines, name);) std::getline(lines, all[name]);
  return all;
}

// Hands `use` the box, a few rows at a time.
void read_in_pieces(const VolumeFile& file, const Box& box, Index threads, const BoxSink& use) {
  const Pieces pieces(box, std::max(kEncodedValues, box.shape[2]));
  on_threads(pieces.count(), threads, [&](Index i) { use(pieces.at(i).box, file.read(pieces.at(i).box)); });
}

BoxSink writer_of(const VolumeFile& file) {
  return [&file](const Box& box, std::span<const float> values) { file.write(box, values); };
}

}  // namespace

SliceFiles::SliceFiles(const Communicator& comm, const OutputFlags& names, const Settings& settings,
                       const Coding& coding, std::span<const std::filesystem::path> inputs, Entries terms)
    : comm_(comm),
      settings_(settings),
      coding_(coding),
      destination_{names.result.file, names.force},
      terms_(std::move(terms)),
      outputs_(comm, names, {.shape = coding.kept.shape, .is_uint16 = settings.uint16}, inputs) {
  on_first_rank(comm_, [&] {
    const Location place = outputs_.location();
    terms_.insert({{"the dataset", fmt::format("{:?}", place.dataset)},
                   {"the shape", format_shape(coding.kept.shape)}});
    // The unfinished file starts as a copy of that one.
    if (names.force && names.kind == OutputKind::hdf5 && holds_more_than(place.file, place.dataset))
      terms_.merge(terms_of(place.file));
  });
  const std::optional<UnfinishedVolume> unfinished =
      names.resume ? find_earlier(names.result.file) : std::nullopt;
  outputs_.begin_volume(unfinished);
  goes_on_ = unfinished.has_value();
  coding_.range = settings.range;
  coding_.finds_range = settings.uint16 && !settings.range;
}

void SliceFiles::open() {
  volume_ = outputs_.open_volume();
  if (coding_.finds_range) open_floats();
  recorded_ = earlier_.slices;
  on_first_rank(comm_, [&] { first_file().check_holds(recorded_); });
}

std::optional<UnfinishedVolume> SliceFiles::find_earlier(const std::filesystem::path& output) {
  const std::string path = on_first_rank(comm_, [&] {
    journal_ = Journal::find({output}, terms_, kSlicesEntry);
    return journal_ ? journal_->unfinished().string() : "";
  });
  if (path.empty()) return {};
  const Entries state = from_first_rank(comm_, journal_ ? journal_->state() : Entries());
  earlier_ = tally_in(state);
  UnfinishedVolume unfinished{path, {count_in(state, "values_at"), count_in(state, "signature_at")}};
  if (earlier_.slices > coding_.kept.shape[0])
    fail<UsageError>("The record of {} is damaged: it counts more slices than there are.", path);
  return unfinished;
}

void SliceFiles::open_floats() {
  const std::filesystem::path& path =
      floats_name_
          .emplace(std::filesystem::path(outputs_.unfinished().path).replace_extension(kFloatsEnding),
                   goes_on_)
          .path();
  comm_.barrier();  // Every rank knows what to remove before there is anything.
  on_first_rank(comm_, [&] {
    const Descriptor file(
        ::open(path.c_str(), O_WRONLY | O_CLOEXEC | (goes_on_ ? 0 : O_CREAT | O_EXCL), S_IRUSR | S_IWUSR));
    if (!file.is_open()) fail_to_write({path}, errno);
    const Bytes bytes = coding_.kept.size() * Bytes{sizeof(float)};
    if (!goes_on_) check_room(file, destination_, bytes, bytes);
  });
  together(comm_, [&] {
    floats_.emplace(destination_, std::vector{path}, 0, NewDataset{.shape = coding_.kept.shape});
  });
}

void SliceFiles::add(const Box& box, std::span<const float> values) {
  values_.add(encode(box, values, coding_, writer_of(first_file())));
}

ValueTally SliceFiles::values_of_all() const {
  ValueTally all = earlier_.values;
  for (const ValueTally& theirs : comm_.gather(values_)) all.add(theirs);
  return all;
}

void SliceFiles::reach(const Tally& tally, bool waits) {
  if (flushed_) {
    if (!comm_.all(waits || flush_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) return;
    together(comm_, [&] { flush_.get(); });
    record(std::exchange(flushed_, std::nullopt).value());
  }
  if (tally.slices == recorded_) return;
  flushed_ = tally;
  flushed_->values = values_of_all();
  together(comm_, [&] {
    flush_ = std::async(std::launch::async, [this, slices = Interval{recorded_, tally.slices - recorded_}] {
      first_file().flush(slices);
    });
  });
}

// The ranks stop removing the files before the journal promises them.
void SliceFiles::record(const Tally& tally) {
  set_kept(true);
  comm_.barrier();
  on_first_rank(comm_, [&] {
    const auto& [path, places] = outputs_.unfinished();
    Entries state = entries_of(tally);
    state.insert(
        {{"values_at", std::to_string(places.values)}, {"signature_at", std::to_string(places.signature)}});
    (journal_ ? *journal_ : journal_.emplace(path, destination_, terms_)).record(state);
  });
  recorded_ = tally.slices;
}

void SliceFiles::set_kept(bool is_kept) {
  outputs_.set_kept(is_kept);
  if (floats_name_) floats_name_->set_kept(is_kept);
}

void SliceFiles::discard() {
  on_first_rank(comm_, [&] {
    if (journal_) journal_->remove();
  });
  set_kept(false);
}

void SliceFiles::encode_floats(const ValueRange& range) {
  const Box all = whole(coding_.kept.shape);
  const Box mine = slice(all, 0, comm_.rank(), comm_.size());
  together(comm_, [&] {
    read_in_pieces(first_file(), mine, std::min<Index>(kEncodingThreads, usable_cores()),
                   [&](const Box& box, std::span<const float> values) {
                     encode(box, values, {.kept = all, .range = range}, writer_of(volume_.value()));
                   });
    volume_.value().flush({mine.start[0], mine.shape[0]});
  });
}

GreyImage SliceFiles::picture() const {
  const VolumeFile& file = volume_.value();
  const Shape& shape = file.shape();
  const auto box_of = [&](Index slice) { return Box{{slice, 0, 0}, {1, shape[1], shape[2]}}; };
  if (settings_.center_sweep) {
    std::vector<std::string> labels;
    for (const double center : settings_.swept_centers()) labels.push_back(fmt::format("{:.2f}", center));
    return contact_sheet({shape[1], shape[2]}, labels, [&](Index i) { return file.read(box_of(i)); });
  }
  Preview preview = Preview::of_volume(shape, f32);
  read_in_pieces(file, box_of(shape[0] / 2), 1, [&](const Box& box, std::span<const float> values) {
    preview.add(box, f32, std::as_bytes(values));
  });
  return preview.render(Communicator());
}

void SliceFiles::finish(Attributes& attributes) {
  together(comm_, [&] {
    if (flush_.valid()) flush_.get();
    first_file().flush({recorded_, coding_.kept.shape[0] - recorded_});
  });
  if (settings_.uint16) {
    const ValueTally values = values_of_all();
    ValueRange range = settings_.range.value_or(values.range);
    if (range.high == range.low) range.high += 1;
    if (floats_) encode_floats(range);
    attributes.insert({{"scale_factor", (range.high - range.low) / 65'535},
                       {"add_offset", range.low},
                       {"clipped_count", values.clipped}});
  }
  // What follows is short, and cannot be repeated on a file that it has left half done.
  discard();
  outputs_.set_attributes(attributes);
  outputs_.finish_volume([&] { return picture(); });
}

}  // namespace weft::tomo
