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
        top.uart__rx = bench->bridge.send(bench->to_board);
        bench->step(true);
        bench->bridge.receive(top.uart__tx, bench->to_host);
    }
}
