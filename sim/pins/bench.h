// What every harness of a top level shares. It must define `Bench` from `Board`, and then
// expand BENCH_EXPORTS.
#pragma once
#include <algorithm>
#include <cstdint>
#include <deque>
#include <type_traits>

#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

using Bytes = std::deque<uint8_t>;

// A port is a wire if it is a register, and a plain value if not. Between `eval` and `commit`,
// either holds its level from just before the edge.
template <size_t N> uint32_t level(const cxxrtl::wire<N> &port) { return port.curr.data[0]; }
template <size_t N> uint32_t level(const cxxrtl::value<N> &port) { return port.data[0]; }

// Makes the next `eval` see a rising edge on a clock, or none.
inline void edge(cxxrtl::value<1> &clock, cxxrtl::value<1> &before, bool rises) {
    before.set(false);
    clock.set(rises);
}

struct Board {
    cxxrtl_design::p_top top;
    Bytes to_board, to_host;
    uint64_t clocks = 0;
    uint32_t leds = 0;

    Board() { top.p_locked.set(true); }

    void commit(bool clocked) {
        leds = level(top.p_leds);
        top.commit();
        clocks += clocked;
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
    EXPORT size_t leds(Bench *bench) { return bench->leds; }                                  \
    EXPORT size_t unsent(Bench *bench) { return bench->to_board.size(); }                     \
    EXPORT void put(Bench *bench, const uint8_t *bytes, size_t count) {                       \
        bench->to_board.insert(bench->to_board.end(), bytes, bytes + count);                  \
    }                                                                                         \
    EXPORT size_t get(Bench *bench, uint8_t *bytes, size_t most) {                            \
        return take(bench->to_host, bytes, most);                                             \
    }
