#include "config.h"

#include "core/pst-isa.h"

PstIsa pst_isa = PST_ISA_BASELINE;

#ifdef __x86_64__
__attribute__ ((constructor)) static void
detect_isa (void)
{
  __builtin_cpu_init ();
  if (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("bmi2") &&
      __builtin_cpu_supports ("pclmul") && g_strcmp0 (g_getenv ("PENSTOCK_ISA"), "baseline") != 0)
    pst_isa = PST_ISA_AVX2;
}
#endif
