/* Everything is in ROM. The firmware's only variables are on its stack. */
ENTRY(_start)
SECTIONS {
    . = 0;
    .text : { *(.text.start) *(.text*) *(.rodata* .srodata*) }
    .data : { *(.data* .sdata* .bss* .sbss*) }
    ASSERT(SIZEOF(.data) == 0, "nothing sets up global variables")
    ASSERT(. <= 0x4000, "the firmware does not fit the ROM")
}
