#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <weftfft/device.hpp>

// What the commands' JSON has in common.
namespace weft::cli {

using Json = nlohmann::ordered_json;

std::string printed(const Json& json);
Json json_of(const DeviceInfo& device);

}  // namespace weft::cli
