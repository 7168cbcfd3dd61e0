// What every harness of a top level shares. It must define `Bench` from `Board`, and then
// expand BENCH_EXPORTS.
#pragma once
#include <algorithm>
#include <cstdint>
#include <deque>

#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

using Bytes = std::deque<uint8_t>;

struct Board {
    Top top;
    Bytes to_board, to_host;
    uint64_t clocks = 0;

    Board() { top.locked = true; }

    // The outputs are left with their levels from just before the edge.
    void step(bool system) {
        top.clock = system;
        top.step();
        clocks += system;
    }
};

template <class Item> size_t take(std::deque<Item> &from, Item *into, size_t most) {
    size_t count = std::min(most, from.size());
    std::copy_n(from.begin(), count, into);
    from.erase(from.begin(), from.begin() + count);
    return count;
}

#define BENCH_EXPORTS                                                                         \
    EXPORT Bench *create() { return new Bench; }                                              \
    EXPORT void destroy(Bench *bench) { delete bench; }                                       \
    EXPORT size_t clocks(Bench *bench) { return bench->clocks; }                              \
    EXPORT size_t leds(Bench *bench) { return bench->top.leds; }                              \
    EXPORT size_t unsent(Bench *bench) { return bench->to_board.size(); }                     \
    EXPORT void put(Bench *bench, const uint8_t *bytes, size_t count) {                       \
        bench->to_board.insert(bench->to_board.end(), bytes, bytes + count);                  \
    }                                                                                         \
    EXPORT size_t get(Bench *bench, uint8_t *bytes, size_t most) {                            \
        return take(bench->to_host, bytes, most);                                             \
    }
