"""AES in CBC mode, over whole blocks. One block with no IV is the bare cipher."""

from .compat import MICROPYTHON

BLOCK = 16
_NO_IV = bytes(BLOCK)

if MICROPYTHON:
    from cryptolib import aes

    _CBC = 2

    def encrypt(key: bytes, data: bytes, iv: bytes = _NO_IV) -> bytes:
        return aes(key, _CBC, iv).encrypt(data)

    def decrypt(key: bytes, data: bytes, iv: bytes) -> bytes:
        return aes(key, _CBC, iv).decrypt(data)

    def encrypt_in_place(key: bytes, data: memoryview, iv: bytes) -> None:
        aes(key, _CBC, iv).encrypt(data, data)

    def decrypt_in_place(key: bytes, data: memoryview, iv: bytes) -> None:
        aes(key, _CBC, iv).decrypt(data, data)

else:
    from cryptography.hazmat.primitives import ciphers  # type: ignore[import-not-found]

    def encrypt(key: bytes, data: bytes, iv: bytes = _NO_IV) -> bytes:
        cipher = ciphers.Cipher(ciphers.algorithms.AES(key), ciphers.modes.CBC(iv))
        return cipher.encryptor().update(data)

    def decrypt(key: bytes, data: bytes, iv: bytes) -> bytes:
        cipher = ciphers.Cipher(ciphers.algorithms.AES(key), ciphers.modes.CBC(iv))
        return cipher.decryptor().update(data)

    def encrypt_in_place(key: bytes, data: memoryview, iv: bytes) -> None:
        data[:] = encrypt(key, bytes(data), iv)

    def decrypt_in_place(key: bytes, data: memoryview, iv: bytes) -> None:
        data[:] = decrypt(key, bytes(data), iv)
