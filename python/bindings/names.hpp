#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weftfft/nufft.hpp>
#include <weftfft/plan.hpp>
#include <weftfft/tomo.hpp>

namespace weft::python {

/// Python's strings for the values of an enum, in their order.
template <class Enum>
struct Names {
  std::string_view what;
  std::vector<std::string_view> names;

  [[nodiscard]] std::string_view of(Enum value) const { return names.at(static_cast<std::size_t>(value)); }

  [[nodiscard]] Enum parse(std::string_view text) const {
    std::string choices;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == text) return static_cast<Enum>(i);
      choices.append(i == 0 ? "" : ", ").append(names[i]);
    }
    throw UsageError("The " + std::string(what) + " '" + std::string(text) + "' is none of " + choices + '.');
  }

  [[nodiscard]] std::vector<std::string_view> of_each(const std::vector<Enum>& values) const {
    std::vector<std::string_view> texts;
    for (const Enum value : values) texts.push_back(of(value));
    return texts;
  }

  [[nodiscard]] std::vector<Enum> parse_each(const std::vector<std::string>& texts) const {
    std::vector<Enum> values;
    for (const std::string& text : texts) values.push_back(parse(text));
    return values;
  }

  [[nodiscard]] std::optional<Enum> parse_optional(std::optional<std::string_view> text) const {
    return text ? std::optional(parse(*text)) : std::nullopt;
  }
};

inline const Names<Backend> kBackends{"back end", {"cuda", "opencl"}};
inline const Names<Element> kElements{"dtype", {"float32", "float64", "complex64", "complex128"}};
inline const Names<Kind> kKinds{
    "kind", {"none", "c2c", "r2c", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"}};
inline const Names<Norm> kNorms{"norm", {"backward", "ortho", "forward", "none"}};
inline const Names<Placement> kPlacements{"placement", {"out_of_place", "overwrite_input", "in_place"}};
inline const Names<Residence> kResidences{"residence", {"device", "host"}};
inline const Names<Mode> kModes{"mode", {"fast", "lean", "streamed"}};
inline const Names<Transport> kTransports{"transport", {"peer", "nccl", "mpi_device", "mpi"}};
inline const Names<ModeOrder> kModeOrders{"order", {"centered", "fft"}};
inline const Names<Padding> kPaddings{"padding", {"zero", "edge", "reflect", "symmetric"}};
inline const Names<MultiplierArray> kMultipliers{"multiplier", {"real", "complex"}};
inline const Names<tomo::Window> kWindows{"window", {"none", "shepp_logan", "cosine", "hamming", "hann"}};
inline const Names<tomo::Extension> kExtensions{"extension", {"cylinder", "zero"}};

}  // namespace weft::python
