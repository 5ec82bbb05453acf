#pragma once

/// Marks what libhone.so exports. All else is hidden.
#define HONE_API __attribute__((visibility("default")))
