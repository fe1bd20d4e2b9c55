/* Hide AVX-512, VNNI and AMX from a library that has no setting for its instruction set. Linux can
 * make CPUID fault in one thread; the handler then answers as a CPU with AVX2 alone would. */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static struct sigaction before;

static int allow_cpuid(int allowed) {
    return (int)syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

void reveal(void) {
    allow_cpuid(1);
    sigaction(SIGSEGV, &before, NULL);
}

static void answer(int number, siginfo_t *info, void *context) {
    (void)number;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], "\x0f\xa2", 2)) {
        reveal(); /* a real fault, which now happens again */
        return;
    }
    unsigned leaf = (unsigned)registers[REG_RAX], subleaf = (unsigned)registers[REG_RCX];
    unsigned a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == 7) {
        a = c = d = 0;
        b &= subleaf ? 0 : bit_AVX2 | bit_BMI | bit_BMI2;
    }
    registers[REG_RAX] = a;
    registers[REG_RBX] = b;
    registers[REG_RCX] = c;
    registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

/* Returns whether this CPU and kernel can do it. */
int hide(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &before);
    return allow_cpuid(0) == 0;
}
