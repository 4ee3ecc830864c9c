/* Calls a function whose frame is larger than its thread's stack, and looks at the fault. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

void large(void);

static void *stack_end, *below_thread;

static void on_fault(int signal, siginfo_t *info, void *context) {
    char *at = info->si_addr, *end = stack_end;
#ifdef __aarch64__
    char *pointer = (char *)((ucontext_t *)context)->uc_mcontext.sp;
#else
    char *pointer = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
#endif
    void *frames[16];
    int count = backtrace(frames, 16), unwound = 0;
    for (int i = 0; i < count; i++) unwound |= frames[i] == below_thread;
    dprintf(1, "in the guard %d, at the stack pointer %d, unwound %d\n",
            at < end && at >= end - 4096, at == pointer, unwound);
    _exit(0);
}

static void *overflow(void *unused) {
    static char room[1 << 18];
    pthread_attr_t attributes;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack_end, &size);
    below_thread = __builtin_return_address(0);
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    large();
    return NULL;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_create(&thread, &attributes, overflow, NULL);
    pthread_join(thread, NULL);
    return 1;
}
