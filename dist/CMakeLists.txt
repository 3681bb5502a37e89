weft_library(weft_dist
  SOURCES boxes.cpp call_agreement.cpp call_order.cpp calling_thread.cpp cost.cpp decomposition.cpp executor.cpp
          filter.cpp estimate.cpp host_exchange.cpp pipeline.cpp job.cpp plan.cpp problem.cpp redistribute.cpp
          estimator.cpp report.cpp retirement.cpp rounds.cpp schedule.cpp overflow_split.cpp timeline.cpp transform_job.cpp
          tuning.cpp tuning_file.cpp
  LINK weft_local weft_transpose)
