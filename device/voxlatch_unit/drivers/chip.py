"""What differs between the RP2040 and the RP2350, by their data sheets and the Pico SDK.

The PIO's and the USB's registers are at the same addresses on both.
"""

import os

BOARD = os.uname().machine
RP2350 = "RP2350" in BOARD

if RP2350:
    WATCHDOG, UART, ADC_BASE, PWM_BASE = 0x400D8000, 0x40070000, 0x400A0000, 0x400A8000
    DMA_TIMER = 0x50000440  # the first of four, which the sniffer's registers follow
    UART_REQUEST, ADC_REQUEST = 28, 48  # the UART's is to send, and the next is to receive
else:
    WATCHDOG, UART, ADC_BASE, PWM_BASE = 0x40058000, 0x40034000, 0x4004C000, 0x40050000
    DMA_TIMER = 0x50000420
    UART_REQUEST, ADC_REQUEST = 20, 36

# An RP2350 takes the top four bits of a DMA channel's count as a mode.
MOST_TRANSFERS = (1 << 28) - 1
