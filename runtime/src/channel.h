// The program's end of its channel to warpscope. src/exec/channel.rs is the other end, and describes the messages.
//
// The runtime is thin: a call passes on its name and its arguments as words, and then does what warpscope asks, such
// as to send or fill some of the program's memory, until it is given its result.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

namespace {

const Word PROTOCOL = 1;
const int MOST_FRAMES = 24;

enum Instruction { DONE, SEND_BYTES, SEND_TEXT, RECEIVE_BYTES, PRINT, MAP_SHARED_MEMORY, UNMAP, PROTECT, END };

// Where the source makes the next call. warpscope's compiler driver sets it just before each call that it can see.
struct CallSite {
    const char* name;
    const char* file;
    int line;
    bool is_result_discarded;
};

// A part of a request that goes as it is, and not as a word.
struct Bytes {
    const void* start;
    size_t length;
};

__thread CallSite next_site;
__thread bool is_in_call;
__thread Word thread_number;
// When this thread's last call ended. From then to its next call is the host's own work.
__thread Word last_call_nanoseconds;
Word threads_seen;
bool is_connected;
// The first of the program's addresses that could not be sent or filled during the call in hand.
bool has_bad_address;
Word bad_address;

// Each API's own source defines this.
extern const char* const API_NAME;

[[noreturn]] void give_up(const char* reason) {
    fflush(stdout);
    fprintf(stderr, "error: %s\n", reason);
    end_at_once(2);
}

void note_bad_address(const void* address) {
    if (!has_bad_address) bad_address = (Word)address;
    has_bad_address = true;
}

char scratch[1 << 14];

size_t at_most_scratch(size_t length) { return length < sizeof scratch ? length : sizeof scratch; }

// The system checks the address. If it is bad, other bytes take the place of the rest, to keep both ends in step.
void send_all(const void* start, size_t length) {
    const char* bytes = (const char*)start;
    while (length > 0) {
        const Transfer outcome = send_some(bytes, length);
        if (outcome == CLOSED) give_up("warpscope has ended, and this program cannot run without it");
        if (outcome == BAD_ADDRESS) break;
    }
    if (length > 0) note_bad_address(bytes);
    for (; length > 0; length -= at_most_scratch(length)) send_all(scratch, at_most_scratch(length));
}

void receive_all(void* start, size_t length) {
    char* bytes = (char*)start;
    while (length > 0) {
        const Transfer outcome = receive_some(bytes, length);
        if (outcome == CLOSED) give_up("warpscope has ended, and this program cannot run without it");
        if (outcome == BAD_ADDRESS) break;
    }
    if (length > 0) note_bad_address(bytes);
    for (; length > 0; length -= at_most_scratch(length)) receive_all(scratch, at_most_scratch(length));
}

void send_word(Word word) { send_all(&word, sizeof word); }

void send_text(const char* text) {
    send_word(strlen(text));
    send_all(text, strlen(text));
}

// A device's output goes through the program's own streams, so that it keeps its place among the host's.
void print(FILE* stream, size_t length) {
    for (; length > 0; length -= at_most_scratch(length)) {
        receive_all(scratch, at_most_scratch(length));
        fwrite(scratch, 1, at_most_scratch(length), stream);
    }
}

void map_shared_memory(Word address, Word length, size_t path_length) {
    receive_all(scratch, path_length);
    scratch[path_length] = 0;
    send_word(map_shared(address, length, scratch));
}

Word obey_until_done() {
    for (;;) {
        struct {
            Word instruction, address, length, detail;
        } next;
        receive_all(&next, sizeof next);
        switch (next.instruction) {
        case SEND_BYTES: send_all((const void*)next.address, next.length); break;
        case SEND_TEXT: send_text((const char*)next.address); break;
        case RECEIVE_BYTES: receive_all((void*)next.address, next.length); break;
        case PRINT: print(next.detail == 1 ? stdout : stderr, next.length); break;
        case MAP_SHARED_MEMORY: map_shared_memory(next.address, next.length, next.detail); break;
        case UNMAP: unmap_shared(next.address, next.length); break;
        case PROTECT: protect(next.address, next.length, (Protection)next.detail); break;
        case END: fflush(nullptr); end_at_once(2);
        default: return next.detail;
        }
    }
}

void connect_once() {
    if (is_connected) return;
    if (!socket_path()) {
        give_up("this program was built for warpscope's simulated GPU: run it with `warpscope exec -- PROGRAM`");
    }
    if (!connect_to(socket_path())) give_up("warpscope has ended, and this program cannot run without it");
    is_connected = true;
    on_fork([] {
        is_connected = false;
        last_call_nanoseconds = 0;
    });
    Word length = 0;
    const Word start = reserve_addresses(length);
    send_word(PROTOCOL);
    send_text(API_NAME);
    const Word address_space[] = {start, length, page_bytes()};
    send_all(address_space, sizeof address_space);
}

// Sends one request and gives its result. A stack is sent where the source's line is not known.
Word request(const char* name, const Word* words, size_t word_count, Bytes bytes = {}) {
    const int saved_errno = errno;
    const Word host_nanoseconds = last_call_nanoseconds ? thread_nanoseconds() - last_call_nanoseconds : 0;
    CallSite site = {};
    if (next_site.name && strcmp(next_site.name, name) == 0) {
        site = next_site;
        next_site = {};
    }
    void* stack[MOST_FRAMES];
    const int frame_count = site.file ? 0 : capture_stack(stack, MOST_FRAMES);

    // Small requests are the common ones, and one write for all their parts keeps them quick.
    Word message[64 + 2 * MOST_FRAMES];
    size_t used = 0;
    lock_channel();
    is_in_call = true;
    if (!thread_number) thread_number = ++threads_seen;
    const Word head[] = {(Word)name, thread_number, (Word)site.file, (Word)site.line, site.is_result_discarded,
                         (Word)frame_count, word_count, bytes.length, host_nanoseconds};
    for (Word word : head) message[used++] = word;
    for (int index = 0; index < frame_count; index++) {
        const Frame frame = frame_at(stack[index]);
        message[used++] = (Word)frame.binary;
        message[used++] = frame.offset;
    }
    for (size_t index = 0; index < word_count; index++) message[used++] = words[index];

    connect_once();
    send_all(message, used * sizeof(Word));
    send_all(bytes.start, bytes.length);
    const Word result = obey_until_done();
    const bool must_crash = has_bad_address;
    const Word address = bad_address;
    has_bad_address = false;
    is_in_call = false;
    unlock_channel();

    if (must_crash) {
        // A real runtime would have crashed at that address, so this one does too, once it has said why.
        request("badHostAddress", &address, 1);
        crash_with_bad_address();
    }
    last_call_nanoseconds = thread_nanoseconds();
    errno = saved_errno;
    return result;
}

// `name` must be a literal, since warpscope remembers names by their addresses.
template <class... Arguments> Word call(const char* name, Arguments... arguments) {
    const Word words[] = {(Word)arguments..., 0};
    return request(name, words, sizeof...(arguments));
}

}
