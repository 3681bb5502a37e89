#include "tomo/sources.hpp"

#include <map>

namespace weft::tomo {

std::vector<KernelSource> kernel_sources(const std::vector<std::string>& files, const Limits& limits,
                                         const Macros& macros, std::string_view frame) {
  static const std::map<std::string_view, std::string_view> texts{
#include "kernel_texts.inc"
  };
  const std::string start(frame.empty() ? "" : texts.at(frame));
  std::vector<KernelSource> sources;
  for (const std::string& file : files)
    sources.push_back(
        kernel_source(file, start + std::string(texts.at(file)), block_threads(limits), macros));
  return sources;
}

}  // namespace weft::tomo
