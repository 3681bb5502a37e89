#include "io/outputs.hpp"

#include <algorithm>
#include <array>
#include <iostream>
#include <set>

#include "core/shell.hpp"
#include "core/text.hpp"
#include "io/earlier_file.hpp"
#include "io/frame_files.hpp"
#include "transpose/agreement.hpp"

namespace weft {
namespace {

constexpr Bytes kPictureBytes = Preview::kLongestSide * Preview::kLongestSide;

constexpr auto kHdf5Endings =
    std::to_array<std::string_view>({".h5", ".hdf5", ".hdf", ".he5", ".nx", ".nxs", ".cxi"});
// Any other ending, or none, is free for use: beamlines name their HDF5 files in many ways.
constexpr auto kOtherEndings = std::to_array<std::string_view>(
    {".npy",  ".npz", ".pkl",  ".pt",      ".mat",  ".nc",  ".nc4", ".zarr", ".n5",  ".tif",
     ".tiff", ".jpg", ".jpeg", ".jp2",     ".gif",  ".bmp", ".pgm", ".webp", ".svg", ".pdf",
     ".edf",  ".cbf", ".mrc",  ".mrcs",    ".fits", ".fit", ".nii", ".nrrd", ".mha", ".mhd",
     ".dcm",  ".vtk", ".vti",  ".raw",     ".bin",  ".vol", ".wav", ".csv",  ".tsv", ".txt",
     ".json", ".xml", ".xlsx", ".parquet", ".gz",   ".bz2", ".xz",  ".zst",  ".zip", ".tar"});

void check_ending(const std::filesystem::path& file, std::string_view format, std::string_view usual) {
  const std::string ending = ending_of(file);
  const auto is_among = [&](const auto& endings) { return std::ranges::count(endings, ending) > 0; };
  const bool is_known = is_among(kHdf5Endings) || ending == ".png" || is_among(kOtherEndings);
  if (!is_known || (usual == ".h5" ? is_among(kHdf5Endings) : ending == usual)) return;
  fail<UsageError>("{} would be {} file under the name of another format. Name it {}.", file.string(), format,
                   std::filesystem::path(file).replace_extension(usual).string());
}

void check_hdf5(const OutputFlags& names) {
  const auto& [file, dataset] = names.result;
  check_ending(file, "an HDF5", ".h5");
  if (!names.force) return;
  check_not_protected({file});
  holds_more_than(file, dataset.empty() ? NewDataset().path : dataset);
  if (!dataset.empty() && std::filesystem::is_regular_file(file) && !std::filesystem::is_empty(file) &&
      !is_hdf5_file(file)) {
    fail<UsageError>(
        "{} is not an HDF5 file, so {} cannot be added to it. Remove it, or choose another name.",
        file.string(), dataset);
  }
}

void check_tiff(const OutputFlags& names) {
  const auto& [file, dataset] = names.result;
  if (!dataset.empty()) fail<UsageError>("TIFF has no datasets, so leave out ::{}.", dataset);
  if (is_hdf5_file(file))
    fail<UsageError>("{} is an HDF5 file, which TIFF never replaces. Choose another name.", file.string());
  if (names.kind != OutputKind::tiff_folder) return;
  if (std::ranges::count(kHdf5Endings, ending_of(file)) > 0)
    fail<UsageError>("{} would be a folder under the name of an HDF5 file. Choose another name.",
                     file.string());
  TiffWriter::check_folder({file, names.force});
  if (names.preview && target_of({*names.preview}).parent_path() == target_of({file}))
    fail<UsageError>("{} is for slices alone. Put the preview beside it.", file.string());
}

void check_holds_no_input(const Destination& folder, std::span<const std::filesystem::path> inputs) {
  const std::filesystem::path target = target_of(folder);
  for (const std::filesystem::path& input : inputs) {
    if (target_of({input}).parent_path() == target)
      fail<UsageError>("{} holds the input, which is never written. Choose another name.",
                       folder.path.string());
  }
}

std::string format_age(std::chrono::seconds age) {
  using std::chrono::floor;
  if (age >= std::chrono::days(2)) return fmt::format("{} days", floor<std::chrono::days>(age).count());
  if (age >= std::chrono::hours(2)) return fmt::format("{} h", floor<std::chrono::hours>(age).count());
  // The file server's clock may be ahead of this node's.
  return fmt::format("{} min", std::max<Index>(0, floor<std::chrono::minutes>(age).count()));
}

}  // namespace

// Nothing is removed, because a job on another node may be computing for hours before it writes.
std::string notice_of(std::span<const PartialFile> files) {
  constexpr std::size_t kMostNamed = 10;
  if (files.empty()) return {};
  std::string text =
      "Other jobs have unfinished output here. Unless such a job is still running, remove its file:\n";
  for (const PartialFile& file : files.first(std::min(files.size(), kMostNamed))) {
    const std::string names =
        file.has_journal || file.has_floats
            ? shell_quoted(std::filesystem::path(file.path).replace_extension().native()) + ".*"
            : shell_quoted(file.path.native());
    text += fmt::format("  rm {}-- {}  # {}, last written {} ago{}\n", file.is_folder ? "-r " : "", names,
                        format_bytes(file.bytes), format_age(file.idle),
                        file.has_journal ? "; or keep it, and add --resume to its command" : "");
  }
  if (files.size() > kMostNamed) text += fmt::format("  # and {} more\n", files.size() - kMostNamed);
  return text;
}

void Outputs::check(const OutputFlags& names) {
  names.kind == OutputKind::hdf5 ? check_hdf5(names) : check_tiff(names);
  if (names.preview) check_ending(*names.preview, "a PNG", ".png");
  if (!names.force || !names.preview) return;
  check_not_protected({*names.preview});
  if (is_hdf5_file(*names.preview)) {
    fail<UsageError>("{} is an HDF5 file, which a preview never replaces. Choose another name.",
                     names.preview->string());
  }
}

Outputs::Outputs(const Communicator& comm, const OutputFlags& names, NewDataset dataset,
                 std::span<const std::filesystem::path> inputs)
    : comm_(comm),
      kind_(names.kind),
      first_number_(names.first_number),
      number_step_(names.number_step),
      file_{names.result.file, names.force},
      dataset_(std::move(dataset)) {
  if (!names.result.dataset.empty()) dataset_.path = names.result.dataset;
  if (kind_ != OutputKind::tiff_folder) check_destination(comm_, file_, inputs);
  if (names.preview) {
    picture_ = {*names.preview, names.force};
    check_destination(comm_, *picture_, inputs);
  }
  on_first_rank(comm_, [&] {
    if (picture_ && target_of(*picture_) == target_of(file_))
      fail<UsageError>("The preview and the output are both {}. Choose another name.", file_.path.string());
    if (kind_ == OutputKind::tiff_folder) check_holds_no_input(file_, inputs);
    check(names);
  });
}

void Outputs::name_leftovers(const std::filesystem::path& own) const {
  on_first_rank(comm_, [&] {
    std::set folders{target_of(file_).parent_path()};
    if (picture_) folders.insert(target_of(*picture_).parent_path());
    for (const std::filesystem::path& folder : folders) {
      std::vector<PartialFile> files = partial_files_in(folder);
      std::erase_if(files, [&](const PartialFile& file) { return file.path == own; });
      std::cerr << notice_of(files);
    }
  });
}

void Outputs::create() {
  name_leftovers({});
  create_dataset(comm_, pending_file_.emplace(comm_, file_, dataset_.file_bytes()), dataset_);
  try_opening(comm_, *pending_file_);
  if (picture_) pending_picture_.emplace(comm_, *picture_, kPictureBytes);
}

void Outputs::change_element(Element element) {
  dataset_.element = element;
  create_dataset(comm_, pending_file_.value(), dataset_);
}

void Outputs::write(const std::function<Preview()>& blank_preview,
                    const std::function<void(DatasetWriter&, Preview*)>& fill) {
  std::optional<Preview> preview;
  if (pending_picture_) preview = together(comm_, blank_preview);
  DatasetWriter writer(comm_, pending_file_.value(), dataset_);
  fill(writer, preview ? &*preview : nullptr);
  writer.close();
  if (preview) write_picture(preview->render(comm_));
  pending_file_->commit();
  if (pending_picture_) pending_picture_->commit();
}

void Outputs::begin_volume(const std::optional<UnfinishedVolume>& earlier) {
  unfinished_ = earlier.value_or(UnfinishedVolume());
  name_leftovers(unfinished_.path);
  if (kind_ != OutputKind::hdf5) {
    const auto first = kind_ == OutputKind::tiff_folder ? std::optional(first_number_) : std::nullopt;
    unfinished_.path =
        tiff_.emplace(comm_, file_, dataset_, first, number_step_, unfinished_.path).temporary_path();
  } else if (earlier) {
    pending_file_.emplace(comm_, file_, earlier->path);
  } else {
    pending_file_.emplace(comm_, file_, dataset_.file_bytes());
    unfinished_ = {pending_file_->temporary_path(), begin_dataset(comm_, *pending_file_, dataset_)};
  }
}

VolumeFile Outputs::open_volume() {
  tiff_ ? tiff_->await_reserved() : pending_file_.value().await_reserved();
  if (picture_) pending_picture_.emplace(comm_, *picture_, kPictureBytes);
  return together(comm_, [&] {
    return tiff_ ? tiff_->values()
                 : VolumeFile(file_, {unfinished_.path}, unfinished_.places.values, dataset_);
  });
}

void Outputs::finish_volume(const std::function<GreyImage()>& picture) {
  if (pending_picture_)
    write_picture(together(comm_, [&] { return comm_.rank() == 0 ? picture() : GreyImage(); }));
  tiff_ ? tiff_->close() : finish_dataset(comm_, pending_file_.value(), dataset_, unfinished_.places);
  tiff_ ? tiff_->commit() : pending_file_.value().commit();
  if (pending_picture_) pending_picture_->commit();
}

void Outputs::write_picture(const GreyImage& image) {
  pending_picture_.value().write(
      together(comm_, [&] { return comm_.rank() == 0 ? encode_png(image) : std::vector<std::byte>(); }));
}

}  // namespace weft
