#include "io/tiff_writer.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/tiff_layout.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kConvertedValues = std::size_t{1} << 18;

template <class Value>
bool write_span(const Descriptor& file, std::span<const Value> values) {
  return write_all(file.number(), {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

bool write_as_uint16(const Descriptor& file, std::span<const float> values) {
  for (std::size_t first = 0; first < values.size(); first += kConvertedValues) {
    const std::span part = values.subspan(first, std::min(kConvertedValues, values.size() - first));
    if (!write_span<std::uint16_t>(file, std::vector<std::uint16_t>(part.begin(), part.end()))) return false;
  }
  return true;
}

}  // namespace

void TiffWriter::check_folder(const Destination& destination) {
  const fs::path folder = target_of(destination);
  const std::string name = destination.path.string();
  if (access((folder.parent_path() / ".").c_str(), W_OK) != 0)
    fail<UsageError>("Cannot write {}: {}.", name, system_message());
  if (!fs::exists(folder)) return;
  if (!fs::is_directory(folder)) fail<UsageError>("Cannot write slices into {}: it is not a folder.", name);
  check_not_protected(destination);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path file = entry.path().filename();
    if (!entry.is_regular_file() || fnmatch("slice_+([0-9]).tif", file.c_str(), FNM_EXTMATCH) != 0)
      fail<UsageError>("{} holds {}, so it is never replaced. Name a new folder.", name, file.string());
    if (!destination.replace)
      fail<UsageError>("{} has slices already. Pass --force to replace them all, or choose another name.",
                       name);
  }
}

TiffWriter::TiffWriter(const Communicator& comm, Destination destination, const NewDataset& volume,
                       std::optional<Index> first_number)
    : comm_(comm), destination_(std::move(destination)), volume_(volume) {
  if (first_number) {
    create_folder(*first_number);
  } else {
    const Bytes bytes = tiff_bytes(volume_, volume_.shape[0]);
    file_.emplace(comm_, destination_, bytes).reserve(bytes);
  }
}

void TiffWriter::create_folder(Index first_number) {
  const fs::path& folder =
      folder_
          .emplace(on_first_rank(comm_, [&] { return temporary_beside(target_of(destination_)).string(); }))
          .path();
  for (Index slice = 0; slice < volume_.shape[0]; ++slice)
    slices_.emplace_back(folder / fmt::format("slice_{:05}.tif", first_number + slice));
  comm_.barrier();  // Every rank knows what to remove before there is anything.
  on_first_rank(comm_, [&] {
    check_call(mkdir(folder.c_str(), ACCESSPERMS));
    check_room(open_file(slices_.front().path(), O_CREAT), destination_,
               product(volume_.shape) * volume_.value_bytes(), 0);
    for (const TemporaryFile& slice : slices_) std::ignore = open_file(slice.path(), O_CREAT);
  });
  together(comm_, [&] {
    if (access(folder.c_str(), W_OK) != 0)
      fail<UsageError>("Cannot write {}: its folder must be one that all ranks share.",
                       destination_.path.string());
  });
}

void TiffWriter::check_call(long result) const {
  if (result < 0) fail_to_write(destination_, errno);
}

Descriptor TiffWriter::open_file(const fs::path& path, int flags) const {
  Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | flags, DEFFILEMODE));
  check_call(file.number());
  return file;
}

void TiffWriter::write_alone(const Box& box, std::span<const float> values) {
  const Index size = box.shape[1] * box.shape[2];
  for (Index i = 0; i < box.shape[0]; ++i) {
    const Index slice = box.start[0] + i;
    const Descriptor file = open_file(file_ ? file_->temporary_path() : slices_[slice].path());
    const Index row = (file_ ? slice * volume_.shape[1] : 0) + box.start[1];
    check_call(lseek(file.number(), kTiffValues + row * volume_.shape[2] * volume_.value_bytes(), SEEK_SET));
    const std::span part = values.subspan(i * size, size);
    check_call((volume_.is_uint16 ? write_as_uint16(file, part) : write_span(file, part)) ? 0 : -1);
    if (!file_) written_.insert(slice);
  }
}

void TiffWriter::close() {
  // Each node has its own cache of a file.
  together(comm_, [&] {
    for (const Index slice : written_) check_call(fsync(open_file(slices_[slice].path()).number()));
  });
  together(comm_, [&] {
    const std::string name = destination_.path;
    if (file_ && comm_.rank() == 0)
      write_tiff_tags(open_file(file_->temporary_path()), name, volume_, volume_.shape[0]);
    for (Index slice = comm_.rank(); slice < std::ssize(slices_); slice += comm_.size()) {
      const Descriptor file = open_file(slices_[slice].path());
      write_tiff_tags(file, name, volume_, 1);
      check_call(fsync(file.number()));
    }
  });
}

void TiffWriter::commit() {
  if (file_) return file_->commit();
  on_first_rank(comm_, [&] {
    const fs::path target = target_of(destination_);
    const fs::path& made = folder_.value().path();
    if (failure_of([&] { check_folder(destination_); })) {
      const fs::path kept = fs::path(made).replace_extension(".kept");
      check_call(std::rename(made.c_str(), kept.c_str()));
      fail<IoError>("Another program changed {} during this run, so it was left alone. The result is in {}.",
                    destination_.path.string(), kept.string());
    }
    // Earlier slices go only once the new ones have their place.
    const fs::path earlier = temporary_beside(target);
    if (fs::exists(target)) check_call(std::rename(target.c_str(), earlier.c_str()));
    check_call(std::rename(made.c_str(), target.c_str()));
    std::error_code problem;
    fs::remove_all(earlier, problem);
    if (problem) fail_to_write({earlier}, problem.value());
  });
}

}  // namespace weft
