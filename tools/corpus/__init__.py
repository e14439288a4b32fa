"""Cut public recordings into the corpus that the default model is trained and measured on.

    python -m tools.corpus SOURCES OUT

Nothing is downloaded. SOURCES holds a checkout of each of these GitHub repositories, at OWNER/NAME:

abdulkaderghandoura/arabic-speech-commands-dataset
    words/arabic, phrases/arabic. Ghandoura, Hjabo and Al Dakkak. CC BY 4.0.
zhongyuchen/DSPSpeech-20
    words/mandarin, phrases/mandarin. Zhongyu Chen. MIT.
KhanhAn22/speech_command and manashmandal/DeadSimpleSpeechRecognizer
    words/commands. Each holds part of Pete Warden's Speech Commands. CC BY 4.0.
cmusphinx/an4
    sentences/an4. Carnegie Mellon University. Free for any purpose, with its notice (BSD style).
jimbozhang/speechocean762
    sentences/speechocean. Junbo Zhang and others; OpenSLR 101. CC BY 4.0.
ZenvilleErasmus/RAVDESS-emotions-speech-audio-only
    phrases/studio. Livingstone and Russo's RAVDESS. CC BY-NC-SA 4.0, so never train on it.
rafaelmardojai/blanket
    noise. City by gezortenplotz and rain by alex36917 (CC BY), and wind by felix.blume (CC0),
    each edited by Porrumentzio; coffee shop by stephan (public domain).
itsmusician/IR-Library
    rooms. Conner. MIT.
Natavan-A/AudioMNIST_AZ
    phrases/azerbaijani. It states no licence, so it is only measured on.
Jakobovski/free-spoken-digit-dataset
    phrases/english, digits/english. Its contributors. CC BY-SA 4.0.
wake-up-word/wuw-corpus-ii
    phrases/calls, calls.csv. Veton Këpuska. CC BY-SA 4.0.

All is written as 16-bit FLAC: the last two at their own 8 kHz, and the rest at 16 kHz. A third of
the Arabic and Mandarin speakers, and half of the actors, are held back: their files are not opened.
"""
