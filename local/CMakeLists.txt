weft_library(weft_local
  SOURCES
    call.cpp pass.cpp runner.cpp
    codegen/arrays.cpp codegen/block.cpp codegen/butterfly.cpp codegen/code.cpp codegen/convolution.cpp
    codegen/frame.cpp codegen/integer.cpp codegen/kernel.cpp codegen/long_line.cpp codegen/memory.cpp
    codegen/number.cpp codegen/line_formulas.cpp codegen/stages.cpp codegen/whole_line.cpp
    codegen/formula.cpp codegen/location.cpp codegen/packing.cpp codegen/response.cpp codegen/window.cpp
    codegen/exchanges.cpp codegen/paired_butterflies.cpp codegen/fused_kernel.cpp
    codegen/formula_inputs.cpp codegen/pointwise_kernel.cpp codegen/totals.cpp
    filter/design.cpp filter/passes.cpp filter/settings.cpp
    formula/end_formulas.cpp formula/formula_text.cpp formula/parser.cpp formula/statements.cpp formula/values.cpp
    planner/resources.cpp planner/layout.cpp planner/lines.cpp
    planner/method.cpp planner/pass_plan.cpp planner/pass_tables.cpp planner/reduction.cpp
    planner/buffer_plan.cpp planner/cache_hints.cpp planner/fusion.cpp planner/shared_block.cpp planner/tile.cpp
    planner/tile_layout.cpp planner/pass_order.cpp planner/pointwise.cpp planner/trip_cost.cpp
    tables/table.cpp tables/unit_root.cpp
  LINK weft_device)
