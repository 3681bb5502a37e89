#pragma once

#include <weftfft/tomo.hpp>

#include "dist/call_agreement.hpp"

namespace weft::tomo {

/// For the Python package, which checks a call's arguments itself and must tell the other ranks of bad ones.
struct AlgebraAccess {
  static CallAgreement& agreement_of(const Algebra& algebra);
};

}  // namespace weft::tomo
