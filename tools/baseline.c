/* The firmware's hot loops as plain C for tools/cycles.py to time. */

#include <stdint.h>

enum { FRAME = 240, AVERAGED = 31, SPAN = 96, BLOCK = 160 };

void lift(int16_t *samples, int first, int shift)
{
    static const int32_t taps[] = {2599, -821, 441, -268, 164, -97, 52, -22};
    for (int n = first + 15; n < first + 15 + 2 * BLOCK; n += 2) {
        int32_t total = (1 << (shift - 1)) - samples[n] * 4096;
        for (int k = 0; k < 8; k++)
            total += taps[k] * (samples[n - 1 - 2 * k] + samples[n + 1 + 2 * k]);
        total >>= shift;
        samples[n] = total > 32767 ? 32767 : total > -32767 ? total : -32767;
    }
}

void emphasise(const int16_t *restrict samples, int32_t *restrict signal, int count, int emphasis)
{
    int32_t total = 0;
    for (int i = 0; i < AVERAGED; i++)
        total += samples[i];
    int32_t previous = AVERAGED * samples[15] - total;
    for (int i = 0; i < count; i++) {
        total += samples[i + AVERAGED] - samples[i];
        int32_t passed = AVERAGED * samples[i + 16] - total;
        signal[i] = (passed * 64 - emphasis * previous) >> 8;
        previous = passed;
    }
}

int taper(const int32_t *restrict signal, const int32_t *restrict window, int32_t *restrict frame,
          int first)
{
    uint32_t peak = 0, total = 0;
    for (int i = 0; i < FRAME; i++) {
        int32_t value = frame[i] = signal[first + i] * window[i] >> 8;
        value ^= value >> 31;
        peak |= value;
        total += value;
    }
    int bits = 0;
    for (; peak; peak >>= 1)
        bits++;
    for (; total; total >>= 1)
        bits++;
    if (bits <= 30)
        return 0;
    int shift = (bits - 29) >> 1;
    for (int i = 0; i < FRAME; i++)
        frame[i] = (frame[i] + (1 << (shift - 1))) >> shift;
    return shift;
}

void correlate(const int32_t *restrict frame, int32_t *restrict lags, int count, int length)
{
    for (int lag = 0; lag < count; lag++) {
        int32_t total = 0;
        for (int i = 0; i < length; i++)
            total += frame[i] * frame[i + lag];
        lags[lag] = total;
    }
}

static inline int32_t times(int32_t x, int32_t k)
{
    return (x >> 15) * k + ((x & 0x7FFF) * k >> 15);
}

void predict(int32_t *restrict lattice, int32_t *restrict predictor, int order)
{
    for (int stage = 0; stage < order; stage++) {
        int32_t rest = lattice[1] > 0 ? lattice[1] : -lattice[1], k = 0;
        if (rest < lattice[0])
            for (int bit = 0; bit < 15; bit++) {
                rest <<= 1;
                k <<= 1;
                if (rest >= lattice[0]) {
                    rest -= lattice[0];
                    k++;
                }
            }
        if (lattice[1] > 0)
            k = -k;
        for (int i = 0; i < 2 * (order - stage - 1); i += 2) {
            lattice[i] += times(lattice[i + 1], k);
            lattice[i + 1] = lattice[i + 3] + times(lattice[i + 2], k);
        }
        for (int i = 0, j = stage - 1; i <= j; i++, j--) {
            int32_t low = predictor[i], high = predictor[j];
            predictor[i] = low + times(high, k);
            predictor[j] = high + times(low, k);
        }
        predictor[stage] = k * 2;
    }
}

void mix(const int16_t *source, const int32_t *restrict taps, int16_t *target,
         const int32_t *restrict job)
{
    for (int i = 0; i < job[6]; i++) {
        int32_t total = 2048;
        for (int k = 0; k < job[3]; k++)
            total += taps[k] * source[job[0] + i * job[1] + k * job[2]];
        target[job[4] + i * job[5]] = total >> 12;
    }
}

void distances(const uint8_t *template, const uint8_t *features, int32_t *restrict costs,
               const int32_t *restrict row)
{
    int width = row[3];
    template += row[0] * width;
    features += row[1] * width;
    for (int column = 0; column < row[2]; column++, features += width) {
        int32_t total = 0;
        for (int i = 0; i < width; i++)
            total += (template[i] - features[i]) * (template[i] - features[i]);
        costs[column] = total;
    }
}

void advance(const int32_t *restrict costs, int32_t *restrict cells, int first, int count)
{
    while (count--) {
        int32_t *cell = cells + 2 * (first + count + 2);
        int32_t moved = cell[-4] < cell[-2] ? cell[-4] : cell[-2];
        cell[0] = (moved < cell[1] ? moved : cell[1]) + costs[count];
        cell[1] = moved + costs[count];
    }
}

int window_low_band(const int16_t *low, const uint16_t *window, int32_t *restrict frame)
{
    int32_t peak = 0;
    for (int i = 0; i < SPAN; i++) {
        int32_t value = frame[i] = low[i] * window[i] >> 11;
        if (value < 0)
            value = -value;
        if (value > peak)
            peak = value;
    }
    return peak;
}

void amplify(int32_t *frame, int gain)
{
    for (int i = 0; i < SPAN; i++)
        frame[i] = frame[i] * gain >> 12;
}

void project(const uint8_t *matrix, const uint8_t *vector, int32_t *restrict sums,
             const int32_t *restrict shape)
{
    int columns = shape[1];
    int32_t offset = 0;
    for (int i = 0; i < columns; i++)
        offset -= 128 * vector[i];
    for (int row = 0; row < shape[0]; row++, matrix += columns) {
        int32_t total = offset;
        for (int i = 0; i < columns; i++)
            total += matrix[i] * vector[i];
        sums[row] = total;
    }
}
