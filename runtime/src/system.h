// All that the runtime needs from the operating system. system.cpp provides it.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace {

typedef uint64_t Word;

// The same numbers as `Protection` in src/exec/channel.rs.
enum Protection { NO_ACCESS, READ_ONLY, READ_WRITE };

// An address in the program's code, in a form that still means something once the program has ended.
struct Frame {
    const char* binary;
    Word offset;
};

enum Transfer { TRANSFERRED, BAD_ADDRESS, CLOSED };

// Null if the program was not started by `warpscope exec`.
const char* socket_path();
bool connect_to(const char* path);
// Each moves what it can, and leaves in `length` what is left.
Transfer send_some(const char*& bytes, size_t& length);
Transfer receive_some(char*& bytes, size_t& length);

void lock_channel();
void unlock_channel();
// `forget` is called in the child of a fork, which must not share its parent's connection.
void on_fork(void (*forget)());

// Reserves addresses that nothing else will use, as many as the system allows.
Word reserve_addresses(Word& length);
Word page_bytes();
bool map_shared(Word address, Word length, const char* path);
void unmap_shared(Word address, Word length);
void protect(Word address, Word length, Protection protection);

// The processor time that this thread has used.
Word thread_nanoseconds();

void sleep_a_moment();
bool current_folder(char* path, size_t room);
// A function of the program or of any library that it has loaded, or null.
void* find_function(const char* name);

int capture_stack(void** addresses, int most);
Frame frame_at(void* address);

[[noreturn]] void crash_with_bad_address();
[[noreturn]] void end_at_once(int status);

// Whether the program has a handler of its own for a bad address.
bool has_fault_handler();
// `handler` says whether the instruction may be tried again. `address` is 0 unless the fault is a bad access.
void catch_faults(bool (*handler)(int signal, Word address));
// Starts the program again under `warpscope exec`, in this process's place. Returns only if it cannot.
void restart_under(const char* warpscope, int count, char** arguments);

}
