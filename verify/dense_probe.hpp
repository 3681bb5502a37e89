#pragma once

#include "verify/accuracy.hpp"
#include "verify/array_part.hpp"
#include "verify/examples.hpp"
#include "verify/guarded_array.hpp"

// Writes and checks dense fields through the host, in long double.
namespace weft::verify {

void write_dense(const DenseField& field, const ArrayPart& part, GuardedArray& array);

/// Compares the array with `scale` times the field.
ErrorSums compare_dense(const DenseField& field, long double scale, const ArrayPart& part,
                        GuardedArray& array);

/// The same for each item of a batch by itself. Items outside the box get zeros.
std::vector<ErrorSums> compare_items(const DenseField& field, const std::vector<Kind>& kinds,
                                     long double scale, const ArrayPart& part, GuardedArray& array);

}  // namespace weft::verify
