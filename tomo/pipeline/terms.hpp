#pragma once

#include "io/journal.hpp"
#include "io/scan.hpp"
#include "tomo/pipeline/settings.hpp"

// All that decides a reconstruction's values, in words, so that two ranks or two runs can be compared.
namespace weft::tomo {

/// Each of the settings that is given, under the name of its flag.
Entries terms_of(const Settings& settings);

/// Where the scan's parts are, and the sizes and times of its files. Only rank 0 knows them all.
Entries terms_of(const Scan& scan);

/// The size of a file, and the time at which it was last written.
Entries terms_of(const std::filesystem::path& file);

}  // namespace weft::tomo
