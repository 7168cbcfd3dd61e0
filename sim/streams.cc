// Clocks a design that has one input stream, one output stream and some taps.
#include <cstdint>
#include <cstring>
#include <vector>

#include "design.cc"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

constexpr size_t TAPS = decltype(cxxrtl_design::p_top::p_taps)::bits / 128;  // two words each

struct Bench {
    cxxrtl_design::p_top top;
    std::vector<uint64_t> seen[1 + TAPS];  // the output, then each tap
    uint64_t clocks = 0;
    bool tapping = false;
};

// A port is a wire if it is a register, and a plain value if not.
template <size_t N> const cxxrtl::value<N> &now(const cxxrtl::wire<N> &port) { return port.curr; }
template <size_t N> const cxxrtl::value<N> &now(const cxxrtl::value<N> &port) { return port; }

// One rising edge, in one evaluation: the ports are read before the registers commit.
// Returns whether the input was ready.
bool tick(Bench &bench) {
    auto &top = bench.top;
    top.prev_p_clk.set(false);
    top.p_clk.set(true);
    top.eval();
    bool ready = now(top.p_i____ready).get<bool>();
    if (now(top.p_o____valid).get<bool>())
        bench.seen[0].push_back(now(top.p_o____payload).get<uint64_t>());
    for (size_t part = 0; bench.tapping && part < 2 * TAPS; part++) {
        const uint32_t *word = now(top.p_taps).data + 2 * part;
        if (word[1] >> 31)
            bench.seen[1 + part / 2].push_back(uint64_t(word[1] & 0x7FFFFFFF) << 32 | word[0]);
    }
    top.commit();
    bench.clocks++;
    return ready;
}

}  // namespace

EXPORT Bench *bench_create(bool tapping) {
    auto bench = new Bench;
    bench->tapping = tapping;
    bench->top.p_o____ready.set(true);
    return bench;
}

EXPORT void bench_destroy(Bench *bench) { delete bench; }

EXPORT uint64_t bench_clocks(Bench *bench) { return bench->clocks; }

// Offers the words for at most `clocks`, with `tag` above bit 63, and returns how many were taken.
EXPORT size_t bench_send(Bench *bench, const uint64_t *words, size_t count, size_t tag,
                         size_t clocks) {
    size_t sent = 0;
    bench->top.p_i____valid.set(true);
    for (; sent < count && clocks; clocks--) {
        auto &payload = bench->top.p_i____payload;
        for (size_t chunk = 0; chunk < payload.chunks; chunk++)
            payload.data[chunk] = chunk < 2 ? words[sent] >> 32 * chunk : tag;
        sent += tick(*bench);
    }
    bench->top.p_i____valid.set(false);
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
