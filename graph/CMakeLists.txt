weft_library(weft_graph
  SOURCES accesses.cpp budget.cpp builder.cpp candidate.cpp choose.cpp clearances.cpp cuts.cpp executor.cpp
          fields.cpp graph.cpp gridding.cpp halo.cpp halo_exchange.cpp local_graph.cpp local_plan.cpp local_tuning.cpp
          lower.cpp map.cpp overlap.cpp pieces.cpp pointwise_job.cpp ranks.cpp rounds.cpp space.cpp tilings.cpp
          transform_calls.cpp trial_arrays.cpp
  LINK weft_local weft_exchange)
