#include <gtest/gtest.h>

#include <weftfft/tomo.h>
#include <weftfft/tomo.hpp>
#include <weftfft/weftfft.hpp>

#include "c/values.hpp"

namespace weft::c {
namespace {

template <class Enum>
void expect_from(int first, std::initializer_list<std::pair<int, Enum>> pairs) {
  int expected = first;
  for (const auto& [constant, enumerator] : pairs) {
    EXPECT_EQ(constant, expected++);
    EXPECT_EQ(constant, static_cast<int>(enumerator) + first);
  }
}

// Bindings in other languages copy these numbers.
TEST(Constants, KeepTheirNumbersAndMatchTheEnumerators) {
  using enum Kind;
  expect_from<Kind>(1, {{WEFTFFT_BATCH, none},
                        {WEFTFFT_C2C, c2c},
                        {WEFTFFT_R2C, r2c},
                        {WEFTFFT_DCT1, dct1},
                        {WEFTFFT_DCT2, dct2},
                        {WEFTFFT_DCT3, dct3},
                        {WEFTFFT_DCT4, dct4},
                        {WEFTFFT_DST1, dst1},
                        {WEFTFFT_DST2, dst2},
                        {WEFTFFT_DST3, dst3},
                        {WEFTFFT_DST4, dst4}});
  expect_from<Backend>(1, {{WEFTFFT_BACKEND_CUDA, Backend::cuda}, {WEFTFFT_BACKEND_OPENCL, Backend::opencl}});
  expect_from<Element>(0,
                       {{WEFTFFT_F32, f32}, {WEFTFFT_F64, f64}, {WEFTFFT_CF32, cf32}, {WEFTFFT_CF64, cf64}});
  expect_from<Norm>(0, {{WEFTFFT_NORM_BACKWARD, Norm::backward},
                        {WEFTFFT_NORM_ORTHO, Norm::ortho},
                        {WEFTFFT_NORM_FORWARD, Norm::forward},
                        {WEFTFFT_NORM_NONE, Norm::none}});
  expect_from<Placement>(0, {{WEFTFFT_OUT_OF_PLACE, Placement::out_of_place},
                             {WEFTFFT_OVERWRITE_INPUT, Placement::overwrite_input},
                             {WEFTFFT_IN_PLACE, Placement::in_place}});
  expect_from<Residence>(0, {{WEFTFFT_ON_DEVICE, Residence::device}, {WEFTFFT_ON_HOST, Residence::host}});
  expect_from<Mode>(1, {{WEFTFFT_MODE_FAST, Mode::fast},
                        {WEFTFFT_MODE_LEAN, Mode::lean},
                        {WEFTFFT_MODE_STREAMED, Mode::streamed}});
  expect_from<Transport>(1, {{WEFTFFT_TRANSPORT_PEER, Transport::peer},
                             {WEFTFFT_TRANSPORT_NCCL, Transport::nccl},
                             {WEFTFFT_TRANSPORT_MPI_DEVICE, Transport::mpi_device},
                             {WEFTFFT_TRANSPORT_MPI, Transport::mpi}});
  expect_from<Padding>(0, {{WEFTFFT_PAD_ZERO, Padding::zero},
                           {WEFTFFT_PAD_EDGE, Padding::edge},
                           {WEFTFFT_PAD_REFLECT, Padding::reflect},
                           {WEFTFFT_PAD_SYMMETRIC, Padding::symmetric}});
  expect_from<tomo::Window>(0, {{WEFTFFT_WINDOW_NONE, tomo::Window::none},
                                {WEFTFFT_WINDOW_SHEPP_LOGAN, tomo::Window::shepp_logan},
                                {WEFTFFT_WINDOW_COSINE, tomo::Window::cosine},
                                {WEFTFFT_WINDOW_HAMMING, tomo::Window::hamming},
                                {WEFTFFT_WINDOW_HANN, tomo::Window::hann}});
  expect_from<tomo::Extension>(0, {{WEFTFFT_EXTENSION_CYLINDER, tomo::Extension::cylinder},
                                   {WEFTFFT_EXTENSION_ZERO, tomo::Extension::zero}});
  expect_from<MultiplierArray>(1, {{WEFTFFT_MULTIPLIER_REAL_ARRAY, MultiplierArray::real},
                                   {WEFTFFT_MULTIPLIER_COMPLEX_ARRAY, MultiplierArray::complex}});
}

// They copy the structs too, so a new member must come out of `reserved`.
TEST(Structs, KeepTheirSizes) {
  EXPECT_EQ(sizeof(weftfft_options), 136);
  EXPECT_EQ(sizeof(weftfft_transform), 144);
  EXPECT_EQ(sizeof(weftfft_filtering), 240);
  EXPECT_EQ(sizeof(weftfft_redistribution), 360);
  EXPECT_EQ(sizeof(weftfft_geometry), 88);
  EXPECT_EQ(sizeof(weftfft_retrieval), 80);
  EXPECT_EQ(sizeof(weftfft_device_info), 96);
  EXPECT_EQ(sizeof(weftfft_plan_info), 392);
  EXPECT_EQ(sizeof(weftfft_filter_info), 360);
  EXPECT_EQ(sizeof(weftfft_redistribute_info), 96);
}

}  // namespace
}  // namespace weft::c
