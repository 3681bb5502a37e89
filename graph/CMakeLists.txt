weft_library(weft_graph
  SOURCES budget.cpp builder.cpp candidate.cpp choose.cpp clearances.cpp cuts.cpp executor.cpp graph.cpp
          local_graph.cpp local_plan.cpp local_tuning.cpp lower.cpp overlap.cpp pieces.cpp rounds.cpp
          tilings.cpp trial_arrays.cpp
  LINK weft_local weft_exchange)
