/* Labels the test clip, and then finds its events. soc.py defines the addresses. */
#include "eded_core_driver.h"

#define WORD(address) (*(volatile uint32_t *)(address))
#define TEXT(macro) #macro
#define VALUE(macro) TEXT(macro)

__asm__(".section .text.start, \"ax\"\n"
        ".global _start\n"
        "_start: li sp, " VALUE(STACK_TOP) "\n"
        "j main\n"
        ".text");

static void put(char letter)
{
    while (WORD(CSR_UART_TXFULL)) {}
    WORD(CSR_UART_RXTX) = (uint8_t)letter;
}

static void print(const char *text)
{
    for (; *text; text++)
        put(*text == '\n' ? ' ' : *text);
}

static void print_digits(uint32_t number)
{
    if (number >= 10)
        print_digits(number / 10);
    put('0' + number % 10);
}

static void report(const char *what, int32_t number, const char *name)
{
    print("eded: ");
    print(what);
    print(number < 0 ? " -" : " ");
    print_digits(number < 0 ? -(uint32_t)number : (uint32_t)number);
    if (name) {
        print(": ");
        print(name);
    }
    put('\n');
}

static _Noreturn void finish(void)
{
    while (!WORD(CSR_UART_TXEMPTY)) {}
    WORD(CSR_FINISH_FINISH) = 1;
    for (;;) {}
}

static eded_core_status checked(eded_core_status status)
{
    if (status < 0) {
        report("error", status, 0);
        finish();
    }
    return status;
}

static void send_clip(void)
{
    WORD(CSR_DMA_ENABLE) = 0;
    WORD(CSR_DMA_BASE + 4) = CLIP_BASE; /* the low word of 64 bits */
    WORD(CSR_DMA_LENGTH) = CLIP_BYTES;
    WORD(CSR_DMA_ENABLE) = 1;
}

int main(void)
{
    unsigned label;
    uint32_t count, last_result;
    int over;

    checked(eded_core_probe(CORE_BASE));
    eded_core_set_size(CORE_BASE, EDED_CORE_TEST_SIZE & EDED_CORE_SIZE_WIDTH_MASK,
                       EDED_CORE_TEST_SIZE >> EDED_CORE_SIZE_HEIGHT_SHIFT);
    checked(eded_core_start_clips(CORE_BASE, EDED_CORE_TEST_LENGTH, 0));
    send_clip();
    while (checked(eded_core_poll_label(CORE_BASE, &label)) == EDED_CORE_PENDING) {}
    report("clip", label, eded_core_class_name(label));
    for (label = 0; label < EDED_CORE_CLASS_COUNT; label++)
        report("score", eded_core_score(CORE_BASE, label), eded_core_class_name(label));

    /* A camera would never end. This clip does, so count its hops. */
    last_result = WORD(CORE_BASE + EDED_CORE_RESULTS) + EDED_CORE_TEST_HOPS;
    checked(eded_core_start_events(CORE_BASE));
    send_clip();
    do {
        over = WORD(CORE_BASE + EDED_CORE_RESULTS) == last_result;
        if (checked(eded_core_poll_event(CORE_BASE, &label, &count)) == EDED_CORE_OK)
            report("event", label, eded_core_class_name(label));
    } while (!over);
    print("eded: done");
    put('\n');
    finish();
}
