/* One target's table of kernels. */
#include "kernels.h"

#define QUOTE(target) #target
#define NAME(target) QUOTE(target)
#define ENTRY(name) .name = TARGETED(name),

const fw_kernels TARGETED(table) = {.target = NAME(FW_TARGET), EACH_KERNEL(ENTRY)};
