#include "graph/pipeline.hpp"

#include <utility>

namespace weft {

void Workload::center_modes() {
  for (Pipeline& pipeline : pipelines) {
    for (Stage& stage : pipeline.stages) {
      for (Pass& pass : stage.passes) {
        for (std::optional<Window>* window : {&pass.pad, &pass.crop}) {
          if (*window) (*window)->start = -std::exchange((*window)->wrapped, 0);
        }
      }
    }
  }
}

}  // namespace weft
