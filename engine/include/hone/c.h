// hone's C interface, for C99 and later, C++, and any language that can call C. docs/c.md is its manual.
//
// - A function that can fail returns a status, and `hone_error_message` then says why. A handle that it
//   should have made is null. No exception leaves it.
// - Handles may be used by many threads at once, and destroyed in any order. To destroy null does nothing.
// - hone keeps no pointer to what it is given, apart from callbacks and their contexts.
// - A callback must return: it may not throw, unwind or `longjmp`.
#ifndef HONE_C_H
#define HONE_C_H

#include <hone/c/arguments.h>
#include <hone/c/engine.h>
#include <hone/c/kernel.h>
#include <hone/c/memory.h>
#include <hone/c/op.h>
#include <hone/c/types.h>

#endif
