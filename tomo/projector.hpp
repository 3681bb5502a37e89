#pragma once

#include <weftfft/tomo.hpp>

#include "dist/call_agreement.hpp"

namespace weft::tomo {

/// For the Python package, which has checks of its own.
struct ProjectorAccess {
  static CallAgreement& agreement_of(const Projector& projector);
};

}  // namespace weft::tomo
