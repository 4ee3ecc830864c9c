/* WASI has no setjmp. Lua jumps only to raise an error or to yield, and the driver does neither. */
typedef int jmp_buf[1];
#define setjmp(buffer) 0
#define longjmp(buffer, value) __builtin_trap()
