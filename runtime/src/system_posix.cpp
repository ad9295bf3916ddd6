// The operating system's part of the runtime, for Linux and macOS.

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

#include "system.h"

namespace {

int connection = -1;
pthread_mutex_t channel_mutex = PTHREAD_MUTEX_INITIALIZER;
void (*forget_connection)();

const char* socket_path() {
    const char* path = getenv("WARPSCOPE_SOCKET");
#ifdef __APPLE__
    // macOS runs constructors in the order of the link, whatever their priority, so the program's may be the first here.
    if (!path) restart_under(WARPSCOPE_PROGRAM, *_NSGetArgc(), *_NSGetArgv());
#endif
    return path;
}

bool connect_to(const char* path) {
    sockaddr_un address = {};
    address.sun_family = AF_UNIX;
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    connection = socket(AF_UNIX, SOCK_STREAM, 0);
    fcntl(connection, F_SETFD, FD_CLOEXEC);
    // A large buffer lets both ends of a long copy work at once.
    const int buffer_bytes = 4 << 20;
    setsockopt(connection, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    return connect(connection, (const sockaddr*)&address, sizeof address) == 0;
}

Transfer failure(ssize_t result) {
    if (result < 0 && errno == EINTR) return TRANSFERRED;
    return result < 0 && errno == EFAULT ? BAD_ADDRESS : CLOSED;
}

// At a bad address Linux says how much it moved before that, and macOS does not. There a call stays within one page.
size_t at_most_one_call(const char* bytes, size_t length) {
#ifdef __APPLE__
    const size_t most = page_bytes() - (Word)bytes % page_bytes();
#else
    const size_t most = 1 << 30;
#endif
    return length < most ? length : most;
}

Transfer send_some(const char*& bytes, size_t& length) {
    const ssize_t sent = send(connection, bytes, at_most_one_call(bytes, length), MSG_NOSIGNAL);
    if (sent <= 0) return failure(sent);
    bytes += sent;
    length -= sent;
    return TRANSFERRED;
}

Transfer receive_some(char*& bytes, size_t& length) {
    const ssize_t received = recv(connection, bytes, at_most_one_call(bytes, length), 0);
    if (received <= 0) return failure(received);
    bytes += received;
    length -= received;
    return TRANSFERRED;
}

void lock_channel() { pthread_mutex_lock(&channel_mutex); }

void unlock_channel() { pthread_mutex_unlock(&channel_mutex); }

void after_fork_in_child() {
    close(connection);
    connection = -1;
    forget_connection();
    unlock_channel();
}

void on_fork(void (*forget)()) {
    if (!forget_connection) pthread_atfork(lock_channel, unlock_channel, after_fork_in_child);
    forget_connection = forget;
}

const int RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

Word reserve_addresses(Word& length) {
    for (length = Word(1) << 42; length >= 1 << 24; length /= 2) {
        void* start = mmap(nullptr, length, PROT_NONE, RESERVED, -1, 0);
        if (start != MAP_FAILED) return (Word)start;
    }
    length = 0;
    return 0;
}

Word page_bytes() { return sysconf(_SC_PAGESIZE); }

bool map_shared(Word address, Word length, const char* path) {
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    void* mapped = mmap((void*)address, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
    return mapped != MAP_FAILED;
}

void unmap_shared(Word address, Word length) { mmap((void*)address, length, PROT_NONE, RESERVED | MAP_FIXED, -1, 0); }

void protect(Word address, Word length, Protection protection) {
    const int flags[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    mprotect((void*)address, length, flags[protection]);
}

Word thread_nanoseconds() {
    timespec used = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * Word(1000000000) + used.tv_nsec;
}

void sleep_a_moment() { usleep(1000); }

bool current_folder(char* path, size_t room) { return getcwd(path, room) != nullptr; }

void* find_function(const char* name) { return dlsym(RTLD_DEFAULT, name); }

int capture_stack(void** addresses, int most) { return backtrace(addresses, most); }

const char* own_program() {
    static char path[4096];
    if (path[0]) return path;
#ifdef __APPLE__
    uint32_t room = sizeof path;
    _NSGetExecutablePath(path, &room);
#else
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) path[0] = 0;
#endif
    return path;
}

#ifdef __APPLE__
Frame frame_at(void* address) {
    for (uint32_t image = 0; image < _dyld_image_count(); image++) {
        Dl_info info;
        if (dladdr(address, &info) && info.dli_fbase == _dyld_get_image_header(image)) {
            return {image == 0 ? own_program() : info.dli_fname, (Word)address - _dyld_get_image_vmaddr_slide(image)};
        }
    }
    return {"", 0};
}
#else
int match_binary(dl_phdr_info* binary, size_t, void* data) {
    Frame& frame = *(Frame*)data;
    const Word offset = frame.offset - binary->dlpi_addr;
    for (int index = 0; index < binary->dlpi_phnum; index++) {
        const auto& segment = binary->dlpi_phdr[index];
        if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
            frame = {binary->dlpi_name[0] ? binary->dlpi_name : own_program(), offset};
            return 1;
        }
    }
    return 0;
}

Frame frame_at(void* address) {
    Frame frame = {"", (Word)address};
    dl_iterate_phdr(match_binary, &frame);
    return frame;
}
#endif

void crash_with_bad_address() {
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
    _exit(128 + SIGSEGV);
}

void end_at_once(int status) { _exit(status); }

bool (*handle_fault)(int signal, Word address);

void on_signal(int number, siginfo_t* info, void*) {
    const int saved_errno = errno;
    // A signal that was sent has no address. Linux numbers those causes from 0 down, and macOS from `SI_USER` up.
    const bool was_sent = info->si_code <= 0 || info->si_code == SI_USER;
    const bool is_access = (number == SIGSEGV || number == SIGBUS) && !was_sent;
    if (!handle_fault(number, is_access ? (Word)info->si_addr : 0)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved_errno;
}

bool has_fault_handler() {
    struct sigaction present;
    sigaction(SIGSEGV, nullptr, &present);
    return present.sa_handler != SIG_DFL;
}

void catch_faults(bool (*handler)(int signal, Word address)) {
    // The first backtrace loads a library, which is not safe to do in a handler.
    void* first_frame;
    capture_stack(&first_frame, 1);
    // An array that is too large for the stack leaves no room on it for the handler.
    static char own_stack[1 << 16];
    stack_t stack = {};
    stack.ss_sp = own_stack;
    stack.ss_size = sizeof own_stack;
    sigaltstack(&stack, nullptr);

    handle_fault = handler;
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    for (int number : signals) sigaction(number, &action, nullptr);
}

void restart_under(const char* warpscope, int count, char** arguments) {
    // In a library, that would start the program that loaded it all over again.
    if (frame_at((void*)&restart_under).binary != own_program()) return;
    const char* leading[] = {"warpscope", "exec", "--argv0", count > 0 ? arguments[0] : "", "--", own_program()};
    const int leading_count = sizeof leading / sizeof *leading;
    const char** words = (const char**)calloc(leading_count + count + 1, sizeof *words);
    memcpy(words, leading, sizeof leading);
    for (int index = 1; index < count; index++) words[leading_count + index - 1] = arguments[index];
    execv(warpscope, (char**)words);
    execvp("warpscope", (char**)words);
}

}
