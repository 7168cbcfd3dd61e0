// Clocks a design that has one input stream, one output stream and some taps.
#include <cstdint>
#include <cstring>
#include <vector>

#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

constexpr size_t TAPS = sizeof(Top::taps) / sizeof(u64) / 2;  // two words each

struct Bench {
    Top top;
    std::vector<uint64_t> seen[1 + TAPS];  // the output, then each tap
    uint64_t clocks = 0;
    bool tapping = false;
};

// One rising edge. Returns whether the input was ready.
bool tick(Bench &bench) {
    auto &top = bench.top;
    top.step();
    if (top.o__valid)
        bench.seen[0].push_back(top.o__payload);
    for (size_t word = 0; bench.tapping && word < 2 * TAPS; word++)
        if (top.taps[word] >> 63)
            bench.seen[1 + word / 2].push_back(top.taps[word] << 1 >> 1);
    bench.clocks++;
    return top.i__ready;
}

// The design has one or the other.
[[maybe_unused]] void offer(u64 &payload, u64 word, u64) { payload = word; }
[[maybe_unused]] void offer(u64 (&payload)[2], u64 word, u64 tag) {
    payload[0] = word, payload[1] = tag;
}

}  // namespace

EXPORT Bench *bench_create(bool tapping) {
    auto bench = new Bench;
    bench->tapping = tapping;
    bench->top.clk = bench->top.o__ready = 1;
    return bench;
}

EXPORT void bench_destroy(Bench *bench) { delete bench; }

EXPORT uint64_t bench_clocks(Bench *bench) { return bench->clocks; }

// Offers the words for at most `clocks`, with `tag` above bit 63, and returns how many were taken.
EXPORT size_t bench_send(Bench *bench, const uint64_t *words, size_t count, size_t tag,
                         size_t clocks) {
    size_t sent = 0;
    bench->top.i__valid = 1;
    for (; sent < count && clocks; clocks--) {
        offer(bench->top.i__payload, words[sent], tag);
        sent += tick(*bench);
    }
    bench->top.i__valid = 0;
    return sent;
}

EXPORT void bench_idle(Bench *bench, size_t clocks) {
    while (clocks--)
        tick(*bench);
}

EXPORT size_t bench_count(Bench *bench, size_t channel) { return bench->seen[channel].size(); }

EXPORT void bench_take(Bench *bench, size_t channel, uint64_t *words) {
    auto &seen = bench->seen[channel];
    std::memcpy(words, seen.data(), seen.size() * sizeof(uint64_t));
    seen.clear();
}
