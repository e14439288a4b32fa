// On the audio thread: hands the page the microphone's sound, 20 ms at a time.
"use strict";

registerProcessor("capture", class extends AudioWorkletProcessor {
  piece = new Int16Array(Math.round(sampleRate / 50));
  filled = 0;

  process([[channel]]) {
    for (const value of channel ?? []) {
      this.piece[this.filled++] = Math.max(-32768, Math.min(32767, Math.round(32768 * value)));
      if (this.filled < this.piece.length) continue;
      this.port.postMessage({ samples: this.piece, began: currentTime - this.filled / sampleRate });
      this.filled = 0;
    }
    return true;
  }
});
