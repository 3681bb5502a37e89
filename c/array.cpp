#include "c/status.hpp"
#include "c/values.hpp"

using namespace weft;
using namespace weft::c;

struct weftfft_array {
  Array<float> floats;
  Backend backend;
};

namespace {

constexpr Bytes kFloat = sizeof(float);

Index floats_in(Bytes bytes, std::string_view name) {
  if (bytes < 0 || bytes % kFloat != 0)
    fail<UsageError>("The {} is {} bytes; it must be 0 or a positive multiple of {}.", name, bytes, kFloat);
  return bytes / kFloat;
}

template <class Byte>
std::span<Byte> host_bytes(Byte* values, Bytes bytes) {
  if (floats_in(bytes, "size") == 0) return {};
  return {&given(values, "values"), static_cast<std::size_t>(bytes)};
}

}  // namespace

weftfft_status weftfft_array_create(const weftfft_device* device, int64_t bytes, weftfft_array** array) {
  return create(array, [&] {
    const Device& open = device_from(device);
    return weftfft_array{{open, floats_in(bytes, "size")}, open.info().backend};
  });
}

weftfft_view weftfft_array_view(const weftfft_array* array) {
  if (array == nullptr) return {};
  const View whole = array->floats;
  return {whole.handle(), whole.size() * kFloat, 0};
}

weftfft_status weftfft_array_upload(weftfft_array* array, int64_t offset, const void* values, int64_t bytes,
                                    weftfft_stream stream) {
  return guarded([&] {
    auto& [floats, backend] = given(array, "array");
    floats.upload_bytes(host_bytes(static_cast<const std::byte*>(values), bytes), floats_in(offset, "offset"),
                        stream_from(stream, backend));
  });
}

weftfft_status weftfft_array_download(const weftfft_array* array, int64_t offset, void* values, int64_t bytes,
                                      weftfft_stream stream) {
  return guarded([&] {
    const auto& [floats, backend] = given(array, "array");
    floats.download_bytes(host_bytes(static_cast<std::byte*>(values), bytes), floats_in(offset, "offset"),
                          stream_from(stream, backend));
  });
}

void weftfft_array_destroy(weftfft_array* array) { delete array; }
