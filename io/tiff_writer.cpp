#include "io/tiff_writer.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "io/tiff_layout.hpp"
#include "transpose/agreement.hpp"

namespace weft {

namespace fs = std::filesystem;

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
                       std::optional<Index> first_number, Index step, const fs::path& unfinished)
    : comm_(comm), destination_(std::move(destination)), volume_(volume) {
  const bool goes_on = !unfinished.empty();
  if (!first_number) {
    const Bytes bytes = tiff_bytes(volume_, volume_.shape[0]);
    if (goes_on) file_.emplace(comm_, destination_, unfinished);
    if (!goes_on) file_.emplace(comm_, destination_, bytes).reserve(bytes);
    return;
  }
  const fs::path folder = on_first_rank(
      comm_, [&] { return (goes_on ? unfinished : temporary_beside(target_of(destination_))).string(); });
  folder_.emplace(folder, goes_on);
  for (Index slice = 0; slice < volume_.shape[0]; ++slice)
    slices_.emplace_back(folder / fmt::format("slice_{:05}.tif", *first_number + slice * step), goes_on);
  if (!goes_on) create_folder();
}

void TiffWriter::create_folder() {
  const fs::path& folder = temporary_path();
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

VolumeFile TiffWriter::values() const {
  std::vector<fs::path> files;
  if (file_) files.push_back(file_->temporary_path());
  for (const TemporaryFile& slice : slices_) files.push_back(slice.path());
  return {destination_, files, kTiffValues, volume_};
}

void TiffWriter::set_kept(bool is_kept) {
  if (file_) file_->set_kept(is_kept);
  if (folder_) folder_->set_kept(is_kept);
  for (TemporaryFile& slice : slices_) slice.set_kept(is_kept);
}

void TiffWriter::close() {
  comm_.barrier();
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
