/*
 * tenlode for C++17, as headers on the C library. The contracts of tenlode.h hold, and:
 * - A failure is a tenlode::error, which carries the status.
 * - A handle that goes out of scope commits, and throws if that fails. When an exception is already
 *   leaving its scope, it discards what was not committed instead.
 * - A node or a walk that outlives its file throws when it is used.
 * - An exception from a callback ends the call, and is thrown again once the C code has returned.
 */
#ifndef TENLODE_TENLODE_HPP
#define TENLODE_TENLODE_HPP

#include "tenlode/cxx/file.hpp"
#include "tenlode/cxx/quantization.hpp"

#endif
