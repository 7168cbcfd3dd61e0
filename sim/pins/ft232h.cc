// An FT232H top level, wired to the chip's synchronous FIFO. The pins are active high here.
//
// A byte is read on a rising edge of CLKOUT with RXF and RD, and written on one with TXE and WR.
// The chip drives the bus while OE is active, which must be a clock before RD. Each pad of the
// FPGA holds a register.
#include <random>

#include "bench.h"

namespace {

constexpr double CLKOUT_MHZ = 60;
constexpr size_t BUFFER = 1024, PACKET = 512;  // the chip's, each way; and USB's
constexpr unsigned PACKET_CLOCKS = 768;        // 40 MB/s, the most that FTDI claims
enum Violation { CONTENTION = 1, RD_WITHOUT_OE = 2, WR_WITHOUT_DATA = 4 };

}  // namespace

struct Bench : Board {
    Bytes inward, outward;
    std::minstd_rand random;
    double lead = 0.3;  // of the next system clock over the next CLKOUT, in CLKOUT periods
    unsigned usb_clocks = 0, violations = 0, rxf_pause = 0, txe_pause = 0;
    bool rxf = false, txe = false, was_oe = false, was_driving = false;
    // The registers in the pads.
    bool rd = false, wr = false, oe = false, driving = false, rxf_in = false, txe_in = false;
    uint8_t data_out = 0, data_in = 0;

    void chip_edge(double flicker) {
        rxf_in = rxf, txe_in = txe;
        data_in = rxf && was_oe ? inward.front() : random();
        // Either end takes part of a clock to let go of the bus.
        if ((oe && (driving || was_driving)) || (driving && was_oe))
            violations |= CONTENTION;
        if (rd && !(oe && was_oe))
            violations |= RD_WITHOUT_OE;
        if (wr && !driving)
            violations |= WR_WITHOUT_DATA;
        if (rd && rxf)
            inward.pop_front();
        if (wr && txe)
            outward.push_back(data_out);
        was_oe = oe, was_driving = driving;
        rd = level(top.p_ft232h____rd), wr = level(top.p_ft232h____wr);
        oe = level(top.p_ft232h____oe), driving = level(top.p_ft232h____data__oe);
        data_out = level(top.p_ft232h____data__o);

        if (++usb_clocks % PACKET_CLOCKS == 0)
            usb_packet();
        rxf = !paused(rxf_pause, flicker) && !inward.empty();
        txe = !paused(txe_pause, flicker) && outward.size() < BUFFER;
    }

    void drive_pins() {
        top.p_ft232h____rxf.set(rxf_in);
        top.p_ft232h____txe.set(txe_in);
        top.p_ft232h____data__i.set<uint8_t>(data_in);
    }

private:
    // The two directions share the cable.
    void usb_packet() {
        if (!outward.empty())
            move(outward, to_host);
        else if (inward.size() + PACKET <= BUFFER)
            move(to_board, inward);
    }

    static void move(Bytes &from, Bytes &to) {
        for (size_t count = 0; count < PACKET && !from.empty(); count++, from.pop_front())
            to.push_back(from.front());
    }

    bool paused(unsigned &left, double chance) {
        if (left)
            left--;
        else if (random() < chance * random.max())
            left = 1 + random() % 6;
        return left;
    }
};
BENCH_EXPORTS

EXPORT size_t violations(Bench *bench) { return bench->violations; }

// `flicker` is the chance, on each clock, that a flag drops for a moment with no cause.
EXPORT void run(Bench *bench, size_t clocks, double clock_mhz, double flicker) {
    auto &top = bench->top;
    for (uint64_t end = bench->clocks + clocks; bench->clocks < end;) {
        bool system = bench->lead > 0;
        bench->lead += system ? -CLKOUT_MHZ / clock_mhz : 1;
        edge(top.p_clock, top.prev_p_clock, system);
        edge(top.p_ft232h____clkout, top.prev_p_ft232h____clkout, !system);
        top.eval();
        if (!system)
            bench->chip_edge(flicker);
        bench->commit(system);
        if (!system)
            bench->drive_pins();
    }
}
