// A camera top level. It plays a sensor's waveform, and logs the slow pins for Python to read.
#include "flash.h"
#include "serial.h"

struct Bench : Board {
    Serial terminal;
    Flash flash;
    std::deque<uint64_t> changes;  // the clock << 16, the LEDs << 2, the design's SDA << 1, and SCL
    std::deque<uint64_t> pulses;   // the clock << 32, and the first 32 pulse pins
    uint64_t slow_pins = 3, pulse_pins = 0;
    bool sensor_sda = true;

    // Each first overload exists only if the design has those pins.
    template <class Top>
    auto serve_flash(Top &pins, int) -> decltype(void(pins.p_spi__flash__1x____cs)) {
        pins.p_spi__flash__1x____cipo.set(flash.step(
            clocks, level(pins.p_spi__flash__1x____cs), level(pins.p_spi__flash__1x____clk),
            level(pins.p_spi__flash__1x____copi)));
    }
    template <class Top> void serve_flash(Top &, long) {}

    template <class Top> auto pulse_level(Top &pins, int) -> decltype(level(pins.p_pulses)) {
        return level(pins.p_pulses);
    }
    template <class Top> uint32_t pulse_level(Top &, long) { return 0; }

    void step(bool system, bool pixel) {
        edge(top.p_clock, top.prev_p_clock, system);
        edge(top.p_camera____pclk, top.prev_p_camera____pclk, pixel);
        top.eval();
        if (system) {
            terminal.receive(level(top.p_uart____tx), to_host);
            uint64_t now = level(top.p_leds) << 2 | !level(top.p_camera____sda__oe) << 1 |
                           level(top.p_camera____scl);
            if (now != slow_pins)
                changes.push_back(clocks << 16 | (slow_pins = now));
            if (pulse_level(top, 0) != pulse_pins)
                pulses.push_back(clocks << 32 | (pulse_pins = pulse_level(top, 0)));
        }
        commit(system);
        if (system) {
            serve_flash(top, 0);
            top.p_uart____rx.set(terminal.send(to_board));
            top.p_camera____sda__i.set<bool>(sensor_sda && slow_pins & 2);
        }
    }
};
BENCH_EXPORTS

EXPORT void fit(Bench *bench, double clocks_per_bit, const uint8_t *flash, size_t size,
                size_t wake_clocks) {
    bench->terminal.bit = clocks_per_bit;
    bench->flash.contents.assign(flash, flash + size);
    bench->flash.wake_clocks = wake_clocks;
}

EXPORT size_t changes(Bench *bench, uint64_t *into, size_t most) {
    return take(bench->changes, into, most);
}

EXPORT size_t pulses(Bench *bench, uint64_t *into, size_t most) {
    return take(bench->pulses, into, most);
}

// A word a clock: data, then HREF, VSYNC, and whether PCLK rises. PCLK's edge comes before the
// clock's if `phase` is 0, with it if 1, and after it if 2. It stops early when the control bus
// changes, so that the sensor can answer with `sda`, and returns the number of words played.
EXPORT size_t play(Bench *bench, const uint16_t *first, size_t count, size_t phase, size_t sda) {
    auto &top = bench->top;
    bench->sensor_sda = sda;
    const uint16_t *words = first;
    for (auto bus = bench->slow_pins & 3; count-- && (bench->slow_pins & 3) == bus; words++) {
        top.p_camera____data.set<uint8_t>(*words);
        top.p_camera____href.set<bool>(*words >> 8 & 1);
        top.p_camera____vsync.set<bool>(*words >> 9 & 1);
        bool pixel = *words >> 10;
        if (pixel && phase == 0)
            bench->step(false, true);
        bench->step(true, pixel && phase == 1);
        if (pixel && phase == 2)
            bench->step(false, true);
    }
    return words - first;
}
