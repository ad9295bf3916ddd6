/* Runs a program under Wine with its output going straight to the device `TERMINAL`: `with_escapes PROGRAM ARGUMENT...`.
 *
 * Windows' console obeys escape sequences, and Wine's only claims to. So the program gets its keys and its size from
 * Wine's console, and writes to a pipe that is named as MSYS2's terminals are, which Rust takes for a terminal. */

#include <stdlib.h>
#include <string.h>
#include <windows.h>

static const char PIPE_NAME[] = "\\\\.\\pipe\\msys-0-pty0-to-master";

int main(void) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    static char bytes[1 << 16];
    const HANDLE output = CreateNamedPipeA(PIPE_NAME, PIPE_ACCESS_INBOUND, 0, 1, 0, sizeof bytes, 0, NULL);
    const HANDLE terminal = CreateFileA(getenv("TERMINAL"), GENERIC_WRITE, FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);

    STARTUPINFOW startup = {sizeof startup};
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    startup.hStdOutput = CreateFileA(PIPE_NAME, GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, NULL);
    startup.hStdError = startup.hStdOutput;
    /* Wine always puts quotes around this program's own path. */
    wchar_t* command = wcschr(GetCommandLineW() + 1, L'"') + 2;
    PROCESS_INFORMATION started;
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &started)) return 127;
    CloseHandle(startup.hStdOutput);

    for (DWORD length; ReadFile(output, bytes, sizeof bytes, &length, NULL);) {
        WriteFile(terminal, bytes, length, &length, NULL);
    }
    DWORD status;
    WaitForSingleObject(started.hProcess, INFINITE);
    GetExitCodeProcess(started.hProcess, &status);
    return status;
}
