weft_library(weft_dist
  SOURCES boxes.cpp cost.cpp decomposition.cpp executor.cpp filter.cpp forecast.cpp host_relay.cpp itinerary.cpp
          job.cpp plan.cpp problem.cpp redistribute.cpp rehearsal.cpp report.cpp retirement.cpp rounds.cpp
          schedule.cpp straddle.cpp timeline.cpp transform_job.cpp tuning.cpp tuning_file.cpp
  LINK weft_local weft_transpose)
