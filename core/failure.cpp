#include "core/failure.hpp"

#include <new>

#include "core/fail.hpp"

namespace weft {

Failure Failure::of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const UsageError& error) {
    return {Kind::usage, error.what()};
  } catch (const MemoryError& error) {
    return {Kind::memory, error.what()};
  } catch (const std::bad_alloc&) {
    return {Kind::memory, kNoHostMemory};
  } catch (const DeviceError& error) {
    return {Kind::device, error.what()};
  } catch (const CommunicationError& error) {
    return {Kind::communication, error.what()};
  } catch (const IoError& error) {
    return {Kind::io, error.what()};
  } catch (const std::exception& error) {
    return {Kind::other, error.what()};
  } catch (...) {
    return {Kind::other, "An exception of an unknown type was thrown."};
  }
}

void Failure::raise() const {
  switch (kind) {
    case Kind::usage: throw UsageError(message);
    case Kind::memory: throw MemoryError(message);
    case Kind::device: throw DeviceError(message);
    case Kind::communication: throw CommunicationError(message);
    case Kind::io: throw IoError(message);
    default: throw Error(message);
  }
}

}  // namespace weft
