"""The two hottest loops for the Cortex-M33, which makes two 16-bit products in one instruction.

loops.py states what each computes. MicroPython's assembler lacks these instructions, so each
stands as its encoding, beside its text. It saves r4 to r7 and lr itself.
"""

# ruff: noqa: F821, ANN001, ANN201
# mypy: ignore-errors


@micropython.asm_thumb
def correlate(r0, r1, r2, r3):
    # The frame is packed on the stack, two samples to a word. r8 to r11 then sum four lags.
    data(2, 0xE92D, 0x0F00)  # push {r8, r9, r10, r11}
    push({r0, r1, r2, r3})
    mov(lr, sp)
    mov(r4, 0)
    add(r5, r2, 4)
    label(zeros)
    push({r4})
    sub(r5, 2)
    bne(zeros)
    mov(r12, sp)  # the end of the samples
    data(2, 0xEB00, 0x0383)  # add r3, r0, r3, lsl #2
    label(pack)
    data(2, 0xE933, 0x00F0)  # ldmdb r3!, {r4, r5, r6, r7}
    data(2, 0xEAC4, 0x4405)  # pkhbt r4, r4, r5, lsl #16
    data(2, 0xEAC6, 0x4507)  # pkhbt r5, r6, r7, lsl #16
    push({r4, r5})
    cmp(r3, r0)
    bne(pack)
    push({r1, r2})  # the next lag's place, and how many are left
    data(2, 0xA902)  # add r1, sp, #8

    label(four_lags)
    push({r1})
    data(2, 0xA803)  # add r0, sp, #12
    data(2, 0xC930)  # ldm r1!, {r4, r5}
    data(2, 0xEAC5, 0x0604)  # pkhbt r6, r5, r4
    data(2, 0xF04F, 0x0800)  # mov r8, #0
    data(2, 0xF04F, 0x0900)  # mov r9, #0
    data(2, 0xF04F, 0x0A00)  # mov r10, #0
    data(2, 0xF04F, 0x0B00)  # mov r11, #0
    label(four_samples)  # r4 and r5 are pairs of later samples, and r6 the pair across them
    data(2, 0xC80C)  # ldm r0!, {r2, r3}
    data(2, 0xFB22, 0x8804)  # smlad r8, r2, r4, r8
    data(2, 0xF851, 0x4B04)  # ldr r4, [r1], #4
    data(2, 0xFB22, 0x9916)  # smladx r9, r2, r6, r9
    data(2, 0xFB22, 0xAA05)  # smlad r10, r2, r5, r10
    data(2, 0xEAC4, 0x0605)  # pkhbt r6, r4, r5
    data(2, 0xFB22, 0xBB16)  # smladx r11, r2, r6, r11
    data(2, 0xFB23, 0x8805)  # smlad r8, r3, r5, r8
    data(2, 0xF851, 0x5B04)  # ldr r5, [r1], #4
    data(2, 0xFB23, 0x9916)  # smladx r9, r3, r6, r9
    data(2, 0xFB23, 0xAA04)  # smlad r10, r3, r4, r10
    data(2, 0xEAC5, 0x0604)  # pkhbt r6, r5, r4
    data(2, 0xFB23, 0xBB16)  # smladx r11, r3, r6, r11
    data(2, 0x4560)  # cmp r0, r12
    bne(four_samples)
    pop({r1, r2, r3})
    data(2, 0xE8A2, 0x0300)  # stm r2!, {r8, r9}
    sub(r3, 4)
    bmi(summed)
    data(2, 0xE8A2, 0x0C00)  # stm r2!, {r10, r11}
    beq(summed)
    push({r2, r3})
    add(r1, 8)
    b(four_lags)

    # A lone sample may just pass 16 bits. Lag 0 is then over 31 * 2^25, and all is summed again.
    label(summed)
    mov(sp, lr)
    pop({r0, r1, r2, r3})
    ldr(r4, [r1, 0])
    lsr(r4, r4, 25)
    cmp(r4, 31)
    bcc(done)
    label(lag)
    sub(r2, 1)
    data(2, 0xEB00, 0x0C82)  # add r12, r0, r2, lsl #2
    mov(r4, 0)
    mov(r5, r3)
    label(sample)
    sub(r5, 1)
    data(2, 0xF850, 0x6025)  # ldr r6, [r0, r5, lsl #2]
    data(2, 0xF85C, 0x7025)  # ldr r7, [r12, r5, lsl #2]
    data(2, 0xFB06, 0x4407)  # mla r4, r6, r7, r4
    bne(sample)
    data(2, 0xF841, 0x4022)  # str r4, [r1, r2, lsl #2]
    cmp(r2, 0)
    bne(lag)
    label(done)
    data(2, 0xE8BD, 0x0F00)  # pop {r8, r9, r10, r11}


@micropython.asm_thumb
def project(r0, r1, r2, r3):
    # The vector is laid on the stack in pairs of halves, to meet a word's even and odd bytes.
    # r8 to r11 then sum four rows, which lie 0, r3, 2 r3 and lr bytes from r0.
    data(2, 0xE92D, 0x0F00)  # push {r8, r9, r10, r11}
    mov(r12, sp)  # the end of the pairs
    ldr(r7, [r3, 0])
    ldr(r3, [r3, 4])
    add(r6, r1, r3)
    data(2, 0xF04F, 0x0800)  # mov r8, #0
    data(2, 0xF04F, 0x0900)  # mov r9, #0
    label(pair)
    data(2, 0xF856, 0x5D04)  # ldr r5, [r6, #-4]!
    data(2, 0xFB75, 0x8809)  # usada8 r8, r5, r9, r8
    data(2, 0xFA3F, 0xF485)  # uxtb16 r4, r5
    data(2, 0xFA3F, 0xF595)  # uxtb16 r5, r5, ror #8
    push({r4, r5})
    cmp(r6, r1)
    bne(pair)
    data(2, 0xEBA9, 0x16C8)  # sub r6, r9, r8, lsl #7
    push({r6})  # where each sum starts: -128 times the vector's own
    data(2, 0xEB03, 0x0E43)  # add lr, r3, r3, lsl #1

    label(rows)
    cmp(r7, 4)
    bcs(begin)
    mov(r3, 0)  # the last few go one at a time
    mov(lr, r3)
    label(begin)
    push({r7})
    data(2, 0xA901)  # add r1, sp, #4
    data(2, 0xF851, 0x8B04)  # ldr r8, [r1], #4
    mov(r9, r8)
    mov(r10, r8)
    mov(r11, r8)
    label(eight_columns)
    data(2, 0xC930)  # ldm r1!, {r4, r5}
    data(2, 0x58C7)  # ldr r7, [r0, r3]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0x9904)  # smlad r9, r6, r4, r9
    data(2, 0xFB27, 0x9905)  # smlad r9, r7, r5, r9
    data(2, 0xF850, 0x7013)  # ldr r7, [r0, r3, lsl #1]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0xAA04)  # smlad r10, r6, r4, r10
    data(2, 0xFB27, 0xAA05)  # smlad r10, r7, r5, r10
    data(2, 0xF850, 0x700E)  # ldr r7, [r0, lr]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0xBB04)  # smlad r11, r6, r4, r11
    data(2, 0xFB27, 0xBB05)  # smlad r11, r7, r5, r11
    data(2, 0xF850, 0x7B04)  # ldr r7, [r0], #4
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0x8804)  # smlad r8, r6, r4, r8
    data(2, 0xFB27, 0x8805)  # smlad r8, r7, r5, r8
    data(2, 0xC930)  # ldm r1!, {r4, r5}
    data(2, 0x58C7)  # ldr r7, [r0, r3]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0x9904)  # smlad r9, r6, r4, r9
    data(2, 0xFB27, 0x9905)  # smlad r9, r7, r5, r9
    data(2, 0xF850, 0x7013)  # ldr r7, [r0, r3, lsl #1]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0xAA04)  # smlad r10, r6, r4, r10
    data(2, 0xFB27, 0xAA05)  # smlad r10, r7, r5, r10
    data(2, 0xF850, 0x700E)  # ldr r7, [r0, lr]
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0xBB04)  # smlad r11, r6, r4, r11
    data(2, 0xFB27, 0xBB05)  # smlad r11, r7, r5, r11
    data(2, 0xF850, 0x7B04)  # ldr r7, [r0], #4
    data(2, 0xFA3F, 0xF687)  # uxtb16 r6, r7
    data(2, 0xFA3F, 0xF797)  # uxtb16 r7, r7, ror #8
    data(2, 0xFB26, 0x8804)  # smlad r8, r6, r4, r8
    data(2, 0xFB27, 0x8805)  # smlad r8, r7, r5, r8
    data(2, 0x4561)  # cmp r1, r12
    bne(eight_columns)
    pop({r7})
    cmp(r3, 0)
    beq(one)
    data(2, 0xE8A2, 0x0F00)  # stm r2!, {r8, r9, r10, r11}
    data(2, 0x4470)  # add r0, lr
    sub(r7, 4)
    bne(rows)
    b(done)
    label(one)
    data(2, 0xF842, 0x8B04)  # str r8, [r2], #4
    sub(r7, 1)
    bne(rows)
    label(done)
    mov(sp, r12)
    data(2, 0xE8BD, 0x0F00)  # pop {r8, r9, r10, r11}
