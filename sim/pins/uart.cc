// A UART top level, wired to a USB bridge.
#include "serial.h"

struct Bench : Board {
    Serial bridge;
};
BENCH_EXPORTS

EXPORT void run(Bench *bench, size_t clocks, double clocks_per_bit) {
    auto &top = bench->top;
    bench->bridge.bit = clocks_per_bit;
    while (clocks--) {
        top.p_uart____rx.set(bench->bridge.send(bench->to_board));
        edge(top.p_clock, top.prev_p_clock, true);
        top.eval();
        bench->bridge.receive(level(top.p_uart____tx), bench->to_host);
        bench->commit(true);
    }
}
