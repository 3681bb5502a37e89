weft_library(weft_sample_files SOURCES sample_files.cpp LINK weft_io)
target_compile_definitions(weft_sample_files PRIVATE WEFTFFT_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_compile_options(weft_sample_files PRIVATE -O0)

weft_test(io_values_test SOURCES temporary_file_test.cpp values_test.cpp LINK weft_sample_files)
weft_test(io_files_test
          SOURCES plain_disk_test.cpp preview_test.cpp reader_test.cpp row_team_test.cpp scan_test.cpp writer_test.cpp
                  chunk_reader_test.cpp dataset_choice_test.cpp earlier_file_test.cpp missing_values_test.cpp striping_test.cpp tiff_test.cpp
          LINK weft_sample_files RANKS 1 3 4)
# Debian keeps most filter plugins with its serial HDF5.
target_compile_definitions(io_files_test PRIVATE
  WEFTFFT_SERIAL_PLUGINS="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/serial/plugins")
