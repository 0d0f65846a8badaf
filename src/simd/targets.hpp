#pragma once

// Kernels are built for AVX-512, AVX2, NEON and a portable baseline. The others would add build time and little
// speed, and vectors of unknown size (SVE, RVV) cannot be held in the arrays that register blocking needs.
#if defined(__aarch64__)
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#else
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#endif

// Stops GCC from loading a vector again for each of its uses, which starves the multipliers.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define RIATA_KEEP_IN_REGISTER(vector) \
  if constexpr (sizeof(vector) >= 32) asm("" : "+v"((vector).raw))
#else
#define RIATA_KEEP_IN_REGISTER(vector) static_cast<void>(vector)
#endif
