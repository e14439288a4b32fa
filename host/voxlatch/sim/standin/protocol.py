"""What passes between the stand-ins and the simulator."""

# From the child: a kind, two numbers, and the length of the data that follows.
MESSAGE = "<Biii"
SLEEP = 0  # milliseconds, bytes of USB input still unread; answered by WAKE
PIN = 1  # number, level
RELAY = 2  # milliseconds
WIEGAND = 3  # number of bits, their value
EAR = 4  # STARTED, FLUSHED or STOPPED; the rate; a byte, of halves of 16 bits to a sample
VOICE = 5  # STARTED or STOPPED
PLAYED = 6  # the words that the DMA has sent
USB = 7  # bytes for the host
CLOCK_READ = 8  # register, count; answered by a byte that acknowledges, and the registers
CLOCK_WRITE = 9  # register; the values; answered by a byte that acknowledges
FLASH_WRITE = 10  # answered by a byte: whether the power holds
RESET = 11
CRASH = 12  # the traceback
REPL = 13
POWER_FAILED = 14
SCRATCH = 15  # the value of the watchdog's first scratch register, which a reset keeps
RS485_OPENED = 16
RS485 = 17  # bytes for the pair
PROMPT_OPENED = 18  # its name
SOCKETS = 19  # how many are open; sent whenever one is used

STARTED, FLUSHED, STOPPED = range(3)

# Milliseconds gone by, grounded pins, three sets of pins that held keys join, the state of the bus,
# that of the Wi-Fi, and how many bytes of USB and of RS-485 input follow. After those, the ear's
# words if it runs.
WAKE = "<IIIIIBBHH"
PORT_CLOSED, PORT_OPEN, BUS_ASLEEP = range(3)
WIFI = ("up", "down", "refusing", "hung")  # the network, or for the last the radio itself
