weft_library(weft_pipeline
  SOURCES band.cpp chunking.cpp corrector.cpp fitter.cpp frame_sets.cpp gathered_volume.cpp options.cpp orientation.cpp
          pipeline.cpp reconstruct.cpp reconstructor.cpp record.cpp references.cpp repair_log.cpp repair_margin.cpp
          sector_means.cpp settings.cpp slice_encoder.cpp slice_files.cpp slice_maker.cpp stage_clock.cpp
          staging_buffers.cpp survey.cpp tally.cpp terms.cpp translations.cpp value_checks.cpp volume_layout.cpp
          whole_frames.cpp whole_volume.cpp
  LINK weft_io weft_tomo)
