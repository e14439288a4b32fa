// An RP2350 from one reset to the next, in rp2350js, with what that lacks: a flash chip that can be
// written, the DMA's adder, USB frames, and the unit's parts on its pins. __init__.py starts it.

import fs from "node:fs";
import { createRequire } from "node:module";

const setup = JSON.parse(process.argv[2]);
const load = createRequire(setup.packages + "/");
const { RP2350, USBCDC, GPIOPinState } = load("rp2350js");
const CYCLE_NS = 1e9 / 150e6;
const pins = setup.pins;

const tell = (...message) => fs.writeSync(1, JSON.stringify(message) + "\n");
const answer = Buffer.alloc(1 << 16);
function ask(...message) {
  tell(...message);
  let size = 0;
  do {
    const count = fs.readSync(0, answer, size, answer.length - size);
    if (!count) process.exit();
    size += count;
  } while (answer[size - 1] != 10);
  return JSON.parse(answer.toString("latin1", 0, size));
}

const chip = new RP2350({ coreArch: "arm" });
const { clock, dma, gpio } = chip;
[chip.clkSys, chip.clkPeri] = [150e6, 48e6];
chip.logger = { debug() {}, info() {}, warn() {}, error() {} };

// Puts `replacement` in a method's place. It is given the old one, and then the arguments.
function wrap(owner, name, replacement) {
  const old = owner[name].bind(owner);
  owner[name] = (...values) => replacement(old, ...values);
}

// `action` returns the nanoseconds until it is to run again.
function repeat(action) {
  const alarm = clock.createAlarm(() => alarm.schedule(action()));
  alarm.schedule(1000);
}

function addFlash() {
  const file = fs.openSync(setup.flash, "r+");
  const size = fs.readSync(file, chip.flash, 0, fs.fstatSync(file).size, 0);
  let command = [], unread = 0;
  function obey() {
    const start = ((command[1] << 16) | (command[2] << 8) | command[3]) % size;
    const [length, ns] = { 0x02: [256, 4e5], 0x20: [4096, 5e7], 0xd8: [65536, 15e7] }[command[0]] ?? [];
    if (!length) return;
    if (command[0] == 0x02) command.slice(4).forEach((byte, n) => (chip.flash[start + n] &= byte));
    else chip.flash.fill(0xff, start, start + length);
    fs.writeSync(file, chip.flash, start, length, start);
    clock.tick(ns);
  }
  // The boot ROM takes an override in a flash pin's control register as an order to give up.
  wrap(chip.peripherals[0x40030], "readUint32", (read, offset) => (offset & 4 ? 0 : read(offset)));
  const qmi = chip.peripherals[0x400d0];
  const [CSR, TX, RX, SELECTED, RX_EMPTY, TWO_BYTES, NO_REPLY] = [0, 4, 8, 1 << 2, 1 << 16, 1 << 18, 1 << 20];
  wrap(qmi, "readUint32", (read, offset) => {
    if (offset == RX) unread = Math.max(unread - 1, 0);
    return offset == CSR && unread ? read(offset) & ~RX_EMPTY : read(offset);
  });
  wrap(qmi, "writeUint32", (write, offset, value) => {
    if (offset == TX) {
      command.push(value & 0xff);
      if (value & TWO_BYTES) command.push((value >> 8) & 0xff);
      unread += !(value & NO_REPLY);
    } else if (offset == CSR && !(value & SELECTED)) {
      obey();
      command = [];
    }
    write(offset, offset == CSR ? value & ~RX_EMPTY : value);
  });
}

function addWatchdog() {
  const watchdog = chip.watchdog;
  watchdog.timer.frequency = 1e6; // it has the RP2040's erratum, which counts twice
  watchdog.reason = +setup.restarted;
  watchdog.scratchData[0] = setup.scratch;
  watchdog.onWatchdogTrigger = () => ask("reset", watchdog.scratchData[0]);
}

function addUsb() {
  const usb = chip.usbCtrl, cdc = new USBCDC(usb);
  usb.readDelayMicroseconds = usb.writeDelayMicroseconds = 55; // 64 bytes at full speed
  cdc.onSerialData = (data) => tell("usb", [...data]);
  cdc.onDeviceConnected = () => (cdc.enumerated = true);
  wrap(usb, "readUint32", (read, offset) => (offset == 0x48 ? (clock.nanos / 1e6) & 2047 : read(offset)));
  return cdc;
}

function addSwitches() {
  const outside = { grounded: 0, joined: [] };
  const sensed = Object.values(pins).filter((pin) => pin != pins.microphone_sd);
  outside.update = () => {
    const driven = sensed.reduce((low, pin) => low | ((gpio[pin].value == GPIOPinState.Low) << pin), 0);
    const low = outside.joined.reduce((all, set) => all | (set & driven ? set : 0), outside.grounded);
    for (const pin of sensed) gpio[pin].rawInputValue = gpio[pin].pullupEnabled && !((low >> pin) & 1);
  };
  for (const [name, pin] of Object.entries(pins)) {
    const row = name.startsWith("row");
    if (row || ["relay", "green", "red", "alarm", "duress", "hook"].includes(name))
      gpio[pin].addListener((state) => {
        tell("drive", pin, row ? state != GPIOPinState.Low : state == GPIOPinState.High);
        outside.update();
      });
  }
  return outside;
}

// Tells the world what the DMA's rings are doing.
function addRings() {
  const sound = { heard: [], played: [], hearing: false, playing: false, sum: 0 };
  const [WRITE, CONTROLS, RING_OF_WRITES, SNIFFED] = [[4, 0x18], [0xc, 0x10], 1 << 12, 1 << 25];
  const [SNIFF_CONTROL, SNIFF_DATA, SUM] = [0x454, 0x458, 0x1e1];
  let summed = -1;
  sound.next = () => (sound.heard.length || sound.heard.push(...ask("hear")), sound.heard.shift());
  sound.deliver = () => sound.played.length && tell("played", sound.played.splice(0));
  dma.getTimer = (request) => (request == 59 ? ((dma.timer0 & 0xffff) / (dma.timer0 >>> 16)) * CYCLE_NS / 1000 : 0);
  wrap(dma, "readUint32", (read, offset) => (offset == SNIFF_DATA ? sound.sum : read(offset)));
  wrap(dma, "writeUint32", (write, offset, value) => {
    if (offset == SNIFF_DATA) sound.sum = value;
    else if (offset == SNIFF_CONTROL) summed = (value & SUM) == SUM ? (value >> 1) & 15 : -1;
    else write(offset, value);
  });
  for (const channel of dma.channels) {
    let hears = false, plays = false, sniffed = false;
    channel.transfer32 = () => {
      const word = chip.readUint32(channel.readAddr);
      chip.writeUint32(channel.writeAddr, word);
      if (sniffed && channel.index == summed) sound.sum = (sound.sum + word) >>> 0;
    };
    wrap(channel, "writeUint32", (write, offset, value) => {
      write(offset, value);
      if (channel.transMode) throw Error("a DMA channel's count has chosen a mode");
      if (CONTROLS.includes(offset)) {
        if (hears && !value) (sound.hearing = false), tell("ear_stops");
        const audible = channel.ringMask && channel.dataSize > 1; // the UART's ring is of bytes
        [hears, sniffed] = [audible && value & RING_OF_WRITES, value & SNIFFED];
        plays = audible && !hears;
      } else if (hears && WRITE.includes(offset)) {
        const microphone = chip.pio[1].machines[0];
        while (!microphone.rxFIFO.empty) microphone.readFIFO();
        [sound.heard, sound.hearing] = [[], true];
        tell("ear_starts");
      }
    });
    wrap(channel, "start", (start) => {
      start();
      if (plays) (sound.played = []), (sound.playing = true), tell("voice_starts");
    });
    wrap(channel, "abort", (abort) => {
      if (plays && channel.active) sound.deliver(), (sound.playing = false), tell("voice_stops");
      abort();
    });
  }
  return sound;
}

// Stepping the PIO with the processor is slow, so alarms run a machine, so many cycles at a time.
function pace(machine, cycles, wanted, after = () => {}) {
  repeat(() => {
    if (!machine.enabled || !wanted()) return 1e5;
    for (let n = 0; n < cycles; n++) {
      machine.curClockPhase = machine.clockDiv - 256;
      machine.step();
      after();
    }
    if (machine.pio == chip.pio[0]) machine.pio.checkChangedPins();
    return (cycles * machine.clockDiv * CYCLE_NS) / 256;
  });
}

function addI2s(sound) {
  const pio = chip.pio[1], data = gpio[pins.microphone_sd];
  let microphoneClocks = 3, outgoing = 0, speakerClocks = 0, incoming = 0, channel = 0;
  // An INMP441 changes its data at each falling edge, from one after the word clock's.
  pace(pio.machines[0], 128, () => sound.hearing, () => {
    const clocks = (pio.pinValues >> pins.microphone_sck) & 3, fallen = microphoneClocks & ~clocks;
    if (fallen == 3) outgoing = sound.next();
    else if (fallen & 1) data.rawInputValue = !!((outgoing = (outgoing & 0xffffff) << 1) >> 24);
    microphoneClocks = clocks;
  });
  // A MAX98357A takes data at each rising edge; a word ends one after the word clock's.
  pace(pio.machines[1], 64, () => sound.playing || !pio.machines[1].waiting, () => {
    const clocks = (pio.pinValues >> pins.speaker_sck) & 3;
    if (clocks & ~speakerClocks & 1) {
      incoming = ((incoming << 1) | ((pio.pinValues >> pins.speaker_sd) & 1)) & 0xffff;
      if (clocks >> 1 > channel && sound.playing) sound.played.push(incoming);
      channel = clocks >> 1;
    }
    speakerClocks = clocks;
  });
}

function addLine(sound) {
  const adc = chip.adc, pwm = chip.pwm.channels[(pins.audio_out >> 1) % 8];
  const [FREE_RUN, CONVERSIONS, LEVELS] = [8, 16, 0xc];
  adc.startADCRead = pwm.updateEnable = () => {};
  wrap(pwm, "writeRegister", (write, offset, value) => {
    write(offset, value);
    if (offset == LEVELS && sound.playing) sound.played.push(Math.floor(((value & 0xffff) * 1024) / (pwm.top + 1)));
  });
  repeat(() => {
    if (!sound.hearing || !(adc.cs & FREE_RUN)) return 1e5;
    const total = sound.next();
    for (let n = 0; n < CONVERSIONS; n++) {
      adc.fifo.push(Math.floor((total + n) / CONVERSIONS));
      adc.updateDMA();
      clock.tick(0); // the DMA takes it
    }
    return (CONVERSIONS * adc.divider * 1e9) / 48e6;
  });
}

// The RS-485 pair, whose transceiver hears the unit too.
function addBus() {
  const uart = chip.uart[0], sending = [], arriving = [];
  const opened = () => gpio[0].functionSelect == 2;
  uart.onByte = (byte) => sending.push(byte);
  uart.checkInterrupts = () => {};
  wrap(uart, "readUint32", (read, offset) => {
    const value = read(offset);
    if (uart.rxFIFO.empty) dma.clearDREQ(uart.dreq.rx);
    return value;
  });
  repeat(() => {
    if (!opened()) return 1e6;
    if (sending.length) tell("rs485", sending[0]);
    if (sending.length || arriving.length) {
      uart.feedByte((sending.length ? sending : arriving).shift());
      dma.setDREQ(uart.dreq.rx);
    }
    return 1e10 / uart.baudRate;
  });
  return { opened, arriving };
}

// Those that the firmware needs and rp2350js lacks. Unicorn, which has them, tests the kernels too.
function addInstructions() {
  const thumb32 = load("./node_modules/rp2350js/dist/cjs/cortex-m33/execute-thumb32.js");
  const execute = thumb32.executeThumb32;
  const low = (word) => (word << 16) >> 16, rotated = (word, bits) => (word >>> bits) | (word << (32 - bits));
  thumb32.executeThumb32 = (core, address, first, second) => {
    const { r, s } = core.regs, operation = first >> 4, to = (second >> 8) & 15;
    const n = r[first & 15], m = r[second & 15], a = r[second >> 12];
    if (operation == 0xeac && !(second & 0x30)) {
      const shift = ((second >> 10) & 28) | ((second >> 6) & 3); // PKHBT
      r[to] = (n & 0xffff) | ((m << shift) & 0xffff0000);
    } else if (operation == 0xfb2 && second >> 12 != 15) {
      const other = second & 16 ? rotated(m, 16) : m; // SMLAD and SMLADX
      r[to] = a + low(n) * low(other) + (n >> 16) * (other >> 16);
    } else if (first == 0xfa3f && second & 0x80) {
      r[to] = rotated(m, (second & 0x30) >> 1) & 0xff00ff; // UXTB16
    } else if (operation == 0xfb7 && second >> 12 != 15) {
      r[to] = [0, 8, 16, 24].reduce((sum, at) => sum + Math.abs(((n >> at) & 255) - ((m >> at) & 255)), a); // USADA8
    } else if ((first & 0xffbf) == 0xeeb6 && (second & 0x0fd0) == 0x0a40) {
      const value = s[((second & 15) << 1) | ((second >> 5) & 1)], up = Math.round(value); // VRINTR
      s[((second >> 12) << 1) | ((first >> 6) & 1)] = up - value == 0.5 && up % 2 ? up - 1 : up;
    } else if ((first & 0xff60) == 0xed00 && to == 11) {
      // VLDR and VSTR of a double register, of which it moves half. The SDK cancels alarms with them.
      const base = (first & 15) == 15 ? (address + 4) & ~3 : n, words = new Uint32Array(s.buffer, 8 * (second >> 12), 2);
      const at = base + (first & 0x80 ? 4 : -4) * (second & 255);
      for (const half of [0, 1])
        if (first & 0x10) words[half] = chip.readUint32(at + 4 * half);
        else chip.writeUint32(at + 4 * half, words[half]);
    } else if (operation == 0xec4 && to == 0) {
      // MCRR to the GPIO coprocessor: put, flip, set or clear a mask, or put one bit.
      const action = (second >> 4) & 15, [SET, CLEAR, FLIP] = [8, 16, 24], register = second & 4 ? 0x30 : 0x10;
      if (action == 4) chip.sio.writeUint32(register + (n & 1 ? SET : CLEAR), a < 32 ? 1 << a : 0, 0);
      else chip.sio.writeUint32(register + [0, FLIP, SET, CLEAR][action], a, 0);
    } else return execute(core, address, first, second);
    return 1;
  };
}

addInstructions();
addFlash();
chip.reset();
addWatchdog();
const [cdc, outside, sound, bus] = [addUsb(), addSwitches(), addRings(), addBus()];
("audio_in" in pins ? addLine : addI2s)(sound);
pace(chip.pio[0].machines[0], 32, () => true); // the relay's
let draws = 0;
wrap(chip.peripherals[0x400f0], "readUint32", (read, offset) => ((draws += offset == 0x114), read(offset)));

const core = chip.core[0];
for (;;) {
  const room = cdc.enumerated ? 512 - cdc.txFIFO.itemCount : 0;
  const input = ask("step", clock.nanos / 1e6, room, !!cdc.enumerated && core.waiting, bus.opened(), draws);
  input.usb.forEach((byte) => cdc.txFIFO.push(byte));
  if (input.usb.length && cdc.pendingOutReadSize) cdc.deliverOutData(cdc.pendingOutReadSize), (cdc.pendingOutReadSize = 0);
  bus.arriving.push(...input.rs485);
  Object.assign(outside, { grounded: input.grounded, joined: input.joined }).update();
  for (const end = clock.nanos + 1e6; clock.nanos < end; ) {
    let cycles = 0;
    while (cycles < 32 && !core.waiting) cycles += core.executeInstruction();
    clock.tick(cycles ? cycles * CYCLE_NS : Math.min(clock.nanosToNextAlarm, end - clock.nanos));
  }
  sound.deliver();
}
