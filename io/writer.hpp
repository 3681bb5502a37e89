#pragma once

#include <span>
#include <string>
#include <weftfft/types.hpp>

#include "io/attributes.hpp"
#include "io/pending_file.hpp"
#include "io/pieces.hpp"

namespace weft {

/// A dataset to be written. All ranks describe it alike.
struct NewDataset {
  /// Groups on the way to it are made.
  std::string path = "/data";
  Shape shape{};
  Element element = f32;
  Attributes attributes{};
  /// The values, which must be whole numbers that fit, are stored in 16 bits.
  bool is_uint16 = false;

  [[nodiscard]] Bytes value_bytes() const;
  /// No file that holds just this dataset is larger.
  [[nodiscard]] Bytes file_bytes() const;
};

/// What one rank has of a dataset.
struct Share {
  /// The box may be empty.
  Box box{};
  /// The dataset's element, or a complex one, of which a real dataset keeps the real parts.
  Element element = f32;
  PieceSource source{};
  Bytes piece_bytes = kPieceBytes;
};

/// Collective. Makes a file an HDF5 file with room for the dataset, and with all else that the file which it
/// is to replace holds. Calling it again starts over.
void create_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset);

/// Collective. Whatever would keep a DatasetWriter from opening the file shows here.
void try_opening(const Communicator& comm, const PendingFile& file);

/// Where a file has what those who write it without HDF5 need.
struct FilePlaces {
  Bytes values = 0;
  Bytes signature = 0;
};

/// Collective. In place of create_dataset(), for one that is to be filled without HDF5 once the file's blocks
/// are reserved. The file has no signature, so no program opens it until finish_dataset() has added that and
/// the attributes.
FilePlaces begin_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset);
void finish_dataset(const Communicator& comm, const PendingFile& file, const NewDataset& dataset,
                    const FilePlaces& places);

/// Fills a dataset that was created, in any number of rounds. The boxes of all ranks and rounds must tile it.
/// Destroying it before `close` is collective. All that it is given must outlive it.
class DatasetWriter {
 public:
  /// Collective.
  DatasetWriter(const Communicator& comm, const PendingFile& file, const NewDataset& dataset);

  /// Collective.
  void write(const Share& share);
  /// Collective. Adds the attributes that the dataset's description has by now. Throws UsageError unless as
  /// many values were written as the dataset has.
  void close();

 private:
  void write_values(const Box& box, Element element, const void* values);

  const Communicator& comm_;
  const PendingFile& file_;
  const NewDataset& dataset_;
  hdf5::Handle shared_file_;
  hdf5::Handle shared_;
  /// By this rank.
  Index written_ = 0;
};

/// Collective. Creates the dataset, and writes all of it in one round.
void write_dataset(const Communicator& comm, PendingFile& file, const NewDataset& dataset,
                   const Share& share);

}  // namespace weft
