"""convert.py for the Cortex-M0+. The ring's index is kept in a word's top 11 bits, to wrap."""

# ruff: noqa: F821, ANN001, ANN201
# mypy: ignore-errors


@micropython.asm_thumb
def from_microphone(r0, r1, r2):
    mov(r3, 160)
    add(r3, 160)
    mov(r7, 1)
    lsl(r6, r7, 15)
    sub(r6, 1)  # 32767
    lsl(r7, r7, 21)
    lsl(r1, r1, 21)
    label(sample)
    lsr(r4, r1, 19)
    add(r4, r4, r0)
    ldr(r4, [r4, 0])
    lsl(r4, r4, 8)
    asr(r4, r4, 13)
    lsl(r5, r4, 16)
    asr(r5, r5, 16)
    cmp(r5, r4)
    beq(fits)
    asr(r4, r4, 31)
    eor(r4, r6)
    label(fits)
    strh(r4, [r2, 0])
    add(r2, 2)
    add(r1, r1, r7)
    sub(r3, 1)
    bne(sample)


@micropython.asm_thumb
def from_sums(r0, r1, r2):
    mov(r3, 160)
    mov(r7, 1)
    lsl(r6, r7, 15)  # mid-scale
    lsl(r7, r7, 21)
    sub(r1, 1)
    lsl(r1, r1, 21)
    lsr(r4, r1, 20)
    add(r4, r4, r0)
    ldrh(r4, [r4, 0])
    label(sample)
    add(r5, r4, r6)
    add(r1, r1, r7)
    lsr(r4, r1, 20)
    add(r4, r4, r0)
    ldrh(r4, [r4, 0])
    sub(r5, r4, r5)
    strh(r5, [r2, 0])
    add(r2, 2)
    sub(r3, 1)
    bne(sample)
