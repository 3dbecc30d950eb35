/* Run-time choice between builds of the same kernel. A file named *-kernels.c
 * is compiled once per instruction set, and defines its entry points as
 *
 *   void PST_DEFINE_KERNEL (pst_thing) (int argument) { ... }
 *
 * A header declares them with PST_DECLARE_KERNEL (void, pst_thing, (int argument)),
 * and callers write PST_KERNEL (pst_thing) (argument), once per column or chunk. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  PST_ISA_BASELINE, /* SSE2 or NEON */
  PST_ISA_AVX2,     /* with BMI2 and PCLMUL */
} PstIsa;

/* The best that the processor has, unless PENSTOCK_ISA=baseline is set. */
extern PstIsa pst_isa;

#ifdef __x86_64__
#define PST_DECLARE_KERNEL(type, name, parameters) \
  type name##_baseline parameters; \
  type name##_avx2 parameters
#define PST_KERNEL(name) (pst_isa == PST_ISA_AVX2 ? name##_avx2 : name##_baseline)
#else
#define PST_DECLARE_KERNEL(type, name, parameters) type name##_baseline parameters
#define PST_KERNEL(name) name##_baseline
#endif

#define PST_DEFINE_KERNEL(name) G_PASTE (name, PST_ISA_SUFFIX)

G_END_DECLS
