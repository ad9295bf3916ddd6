// launch: record<<<1, 8>>>(out = zeros(WORDS))
#include <type_traits>
#include "record.h"

enum Colour { red, green };
enum class Size : unsigned char { small, large };
__device__ int which(int) { return 1; }
__device__ int which(Colour) { return 2; }
__device__ int which(long) { return 3; }
__device__ int which(long long) { return 4; }
__device__ int which(Size) { return 5; }
__device__ int which(char) { return 6; }
__device__ int which(signed char) { return 7; }

struct Counted {
    int copies = 0;
    Counted() = default;
    __device__ Counted(const Counted& from) : copies(from.copies + 1) {}
    __device__ Counted& operator=(const Counted& from) { copies = from.copies + 10; return *this; }
};
struct Holder { Counted one, more[2]; };

template <class T> struct Sum { __device__ T operator()(T a, T b) const { return a + b; } };
template <template <class> class Operation, class T> __device__ T fold(T x) { return Operation<T>()(x, 5); }
template <class F> __device__ int twice(F f, int x) { return f(f(x)); }

__device__ int steps_to_one(int n) {
    int steps = 0;
again:
    if (n == 1) goto done;
    n = n % 2 ? 3 * n + 1 : n / 2;
    steps++;
    goto again;
done:
    return steps;
}

__global__ void record(unsigned* out) {
    Recorder r(out);
    int i = threadIdx.x;
    r.put(which(green)); r.put(which(green + 1)); r.put(which(1L)); r.put(which(1L + 1LL)); r.put(which(Size::large));
    r.put(which('a')); r.put(which((signed char)1));

    Holder a;
    Holder b = a;
    r.put(b.one.copies + b.more[1].copies);
    a = b;
    r.put(a.more[0].copies);

    int calls = 0;
    auto scaled = [i, &calls](int x) { calls++; return x * i + 1; };
    r.put(twice(scaled, 3)); r.put(calls);
    auto next = [n = i]() mutable { return n++; };
    next();
    r.put(next());
    auto larger = [=](auto x) { return x > i ? x : i; };
    r.put(larger(3)); r.put(larger(2.5f));
    r.put(fold<Sum>(i));
    int same = sizeof(decltype(same)) + i;
    r.put(same);

    r.put(steps_to_one(i + 1));
    int found = -1;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            if (row * column == i) { found = row * 4 + column; goto stop; }
stop:
    r.put(found);
    r.put(__ballot_sync(0xff, found < 0));

    int source[3] = {i, 2, 3}, copy[3];
    __builtin_memcpy(copy, source, sizeof(copy));
    __builtin_memset(copy + 1, 1, 2);
    r.put(copy[0] + copy[1]);
}

int main() {
    unsigned* out = results();
    record<<<1, 8>>>(out);
    return print(out, 8);
}
