weft_library(weft_dist
  SOURCES budgets.cpp call_agreement.cpp call_order.cpp calling_thread.cpp chooser.cpp chunk_pairs.cpp cost.cpp decomposition.cpp
          estimate.cpp filter.cpp job.cpp job_size.cpp links.cpp mpi_ranks.cpp overflow_split.cpp pass_cost.cpp
          pencils.cpp pipeline_builder.cpp plan.cpp problem.cpp rank_budget.cpp rank_device.cpp redistribute.cpp request.cpp retirement.cpp
          tuning.cpp watched_calls.cpp wire_bits.cpp workload.cpp
  LINK weft_graph weft_transpose)
