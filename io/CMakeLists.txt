weft_library(weft_io
  SOURCES attributes.cpp axis_names.cpp chunk_reader.cpp contact_sheet.cpp contents.cpp dataset_choice.cpp
          earlier_file.cpp file_locks.cpp frame_files.cpp frames.cpp hdf5.cpp holes.cpp hyperslab.cpp journal.cpp
          location.cpp lookup.cpp numbers.cpp outputs.cpp packing.cpp pending_file.cpp pieces.cpp png.cpp preview.cpp
          quantities.cpp reader.cpp row_team.cpp scan.cpp scan_layout.cpp spectrum_record.cpp storage.cpp striping.cpp
          temporary_file.cpp tiff.cpp tiff_layout.cpp tiff_pages.cpp tiff_stack.cpp tiff_writer.cpp units.cpp
          volume_file.cpp writer.cpp
  LINK weft_core weft_transpose HDF5::HDF5 PNG::PNG TIFF::TIFF Deflate::Deflate)
# Later versions of HDF5 changed some calls, and keep the earlier forms under this switch.
target_compile_definitions(weft_io PUBLIC H5_USE_110_API)
