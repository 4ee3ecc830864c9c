// The C compiler of tests under Wine, where `CreateProcess` cannot wait for a Linux program. It runs
// MinGW's cross compiler, so paths must be relative.
#include <windows.h>

int main(int count, char **args) {
    typedef LONG WINAPI Spawn(char **args, int waits);
    Spawn *spawn = (Spawn *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    args[0] = "x86_64-w64-mingw32-gcc";
    return spawn(args, TRUE);
}
