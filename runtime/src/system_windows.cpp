// The operating system's part of the runtime, for Windows with MinGW's compiler.

#define WIN32_LEAN_AND_MEAN
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

#include "system.h"

namespace {

const int MOST_PATH_CHARS = 4096;
// A shell adds the number of the signal that ended a program to this.
const int SIGNAL_STATUS = 128;

HANDLE connection = INVALID_HANDLE_VALUE;
SRWLOCK channel_lock = SRWLOCK_INIT;

// warpscope's paths are UTF-8, and Windows' are UTF-16.
struct WidePath {
    explicit WidePath(const char* path) { MultiByteToWideChar(CP_UTF8, 0, path, -1, text, MOST_PATH_CHARS); }
    wchar_t text[MOST_PATH_CHARS] = {};
};

bool to_utf8(const wchar_t* wide, char* text, size_t room) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)room, nullptr, nullptr) > 0;
}

const char* socket_path() { return getenv("WARPSCOPE_SOCKET"); }

bool connect_to(const char* path) {
    for (;;) {
        connection = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr);
        if (connection != INVALID_HANDLE_VALUE) return true;
        // The pipe is busy for a moment after another process has connected.
        if (GetLastError() != ERROR_PIPE_BUSY || !WaitNamedPipeA(path, NMPWAIT_WAIT_FOREVER)) return false;
    }
}

// `move` is `ReadFile` or `WriteFile`.
template <class Byte, class Move> Transfer transfer_some(Move move, Byte*& bytes, size_t& length) {
    // One bad byte fails a whole call, so the second try stops at the end of a page.
    const size_t tries[] = {1 << 20, page_bytes() - (Word)bytes % page_bytes()};
    for (size_t most : tries) {
        DWORD moved = 0;
        if (move(connection, bytes, DWORD(length < most ? length : most), &moved, nullptr)) {
            bytes += moved;
            length -= moved;
            return TRANSFERRED;
        }
        if (GetLastError() != ERROR_NOACCESS && GetLastError() != ERROR_INVALID_USER_BUFFER) return CLOSED;
    }
    return BAD_ADDRESS;
}

Transfer send_some(const char*& bytes, size_t& length) { return transfer_some(WriteFile, bytes, length); }

Transfer receive_some(char*& bytes, size_t& length) { return transfer_some(ReadFile, bytes, length); }

void lock_channel() { AcquireSRWLockExclusive(&channel_lock); }

void unlock_channel() { ReleaseSRWLockExclusive(&channel_lock); }

void on_fork(void (*)()) {}

// Windows maps no file over reserved addresses, so these stay free, and fault all the same. It hands out its own from
// the two ends of the address space, and these lie far from both.
Word reserve_addresses(Word& length) {
    length = Word(1) << 42;
    for (Word start = 4 * length; start < 24 * length; start += length) {
        MEMORY_BASIC_INFORMATION region = {};
        VirtualQuery((void*)start, &region, sizeof region);
        if (region.State == MEM_FREE && region.RegionSize >= length) return start;
    }
    length = 0;
    return 0;
}

Word page_bytes() { return 4096; }

bool map_shared(Word address, Word length, const char* path) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const HANDLE file = CreateFileW(WidePath(path).text, GENERIC_READ | GENERIC_WRITE, sharing, nullptr, OPEN_EXISTING,
                                    FILE_ATTRIBUTE_TEMPORARY, nullptr);
    if (file == INVALID_HANDLE_VALUE) return false;
    const HANDLE mapping = CreateFileMappingW(file, nullptr, PAGE_READWRITE, 0, 0, nullptr);
    CloseHandle(file);
    if (!mapping) return false;
    const void* view = MapViewOfFileEx(mapping, FILE_MAP_WRITE, 0, 0, length, (void*)address);
    CloseHandle(mapping);
    return view != nullptr;
}

void unmap_shared(Word address, Word) { UnmapViewOfFile((void*)address); }

void protect(Word address, Word length, Protection protection) {
    const DWORD flags[] = {PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE};
    DWORD before;
    VirtualProtect((void*)address, length, flags[protection], &before);
}

Word thread_nanoseconds() {
    FILETIME created, ended, in_system = {}, in_program = {};
    GetThreadTimes(GetCurrentThread(), &created, &ended, &in_system, &in_program);
    const auto ticks = [](FILETIME time) { return Word(time.dwHighDateTime) << 32 | time.dwLowDateTime; };
    const Word NANOSECONDS_PER_TICK = 100;
    return (ticks(in_system) + ticks(in_program)) * NANOSECONDS_PER_TICK;
}

void sleep_a_moment() { Sleep(1); }

bool current_folder(char* path, size_t room) {
    wchar_t wide[MOST_PATH_CHARS];
    return GetCurrentDirectoryW(MOST_PATH_CHARS, wide) > 0 && to_utf8(wide, path, room);
}

void* find_function(const char* name) { return (void*)GetProcAddress(GetModuleHandleW(nullptr), name); }

// The instruction whose fault this thread is reporting, if it is reporting one.
__thread char* faulting_instruction;

int capture_stack(void** addresses, int most) {
    if (!faulting_instruction) return CaptureStackBackTrace(0, most, addresses, nullptr);
    // It goes first, in the form of the other frames, each of which is just past its instruction.
    addresses[0] = faulting_instruction + 1;
    return 1 + CaptureStackBackTrace(0, most - 1, addresses + 1, nullptr);
}

const char* own_program() {
    static char path[3 * MOST_PATH_CHARS];
    if (path[0]) return path;
    wchar_t wide[MOST_PATH_CHARS];
    if (GetModuleFileNameW(nullptr, wide, MOST_PATH_CHARS) > 0) to_utf8(wide, path, sizeof path);
    return path;
}

// The runtime is only ever linked into the program itself, and the system's libraries have none of the user's lines.
Frame frame_at(void* address) {
    MEMORY_BASIC_INFORMATION region = {};
    VirtualQuery(address, &region, sizeof region);
    if (region.AllocationBase != GetModuleHandleW(nullptr)) return {"", 0};
    return {own_program(), (Word)address - (Word)region.AllocationBase};
}

// `ExitProcess` would write out the C library's buffers, which a crash does not.
void end_at_once(int status) {
    for (;;) TerminateProcess(GetCurrentProcess(), status);
}

void crash_with_bad_address() { end_at_once(SIGNAL_STATUS + SIGSEGV); }

bool (*handle_fault)(int signal, Word address);

// 0 for an exception that is no crash, such as one of C++.
int signal_for(DWORD exception) {
    switch (exception) {
    case EXCEPTION_ACCESS_VIOLATION:
    case EXCEPTION_STACK_OVERFLOW: return SIGSEGV;
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
    case EXCEPTION_INT_OVERFLOW: return SIGFPE;
    default: return 0;
    }
}

LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
    const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
    const int number = signal_for(record.ExceptionCode);
    if (number == 0) return EXCEPTION_CONTINUE_SEARCH;
    const DWORD saved_error = GetLastError();
    const bool is_access = record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION;
    faulting_instruction = (char*)record.ExceptionAddress;
    const bool may_retry = handle_fault(number, is_access ? record.ExceptionInformation[1] : 0);
    faulting_instruction = nullptr;
    SetLastError(saved_error);
    return may_retry ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

// warpscope has explained the crash, so the system's own dialog has nothing to add.
LONG WINAPI on_unhandled_exception(EXCEPTION_POINTERS* exception) {
    const int number = signal_for(exception->ExceptionRecord->ExceptionCode);
    if (number != 0) end_at_once(SIGNAL_STATUS + number);
    return EXCEPTION_CONTINUE_SEARCH;
}

void on_abort(int number) { handle_fault(number, 0); }

bool has_fault_handler() { return false; }

void catch_faults(bool (*handler)(int signal, Word address)) {
    // An array that is too large for the stack must leave room on it for the handler.
    ULONG handler_stack_bytes = 1 << 16;
    SetThreadStackGuarantee(&handler_stack_bytes);
    handle_fault = handler;
    AddVectoredExceptionHandler(1, on_exception);
    SetUnhandledExceptionFilter(on_unhandled_exception);
    signal(SIGABRT, on_abort);
}

// What follows the program's own name in its command line, quoted as it was given.
const wchar_t* own_arguments() {
    const wchar_t* next = GetCommandLineW();
    for (bool is_quoted = false; *next && (is_quoted || *next > L' '); next++) is_quoted ^= *next == L'"';
    return next;
}

BOOL WINAPI leave_to_warpscope(DWORD) { return TRUE; }

// Windows cannot replace a process, so this one waits for warpscope, and ends as that does.
void restart_under(const char* warpscope, int, char**) {
    static wchar_t line[1 << 16];
    wcscpy(line, L"warpscope exec -- \"");
    wcscat(line, WidePath(own_program()).text);
    wcscat(line, L"\"");
    wcscat(line, own_arguments());

    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION started;
    const auto start = [&](const wchar_t* program) {
        return CreateProcessW(program, line, nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &started);
    };
    // With no path, the first word of the line is looked for on the `PATH`.
    if (!start(WidePath(warpscope).text) && !start(nullptr)) return;
    SetConsoleCtrlHandler(leave_to_warpscope, TRUE);
    WaitForSingleObject(started.hProcess, INFINITE);
    DWORD status = 2;
    GetExitCodeProcess(started.hProcess, &status);
    end_at_once(status);
}

}
