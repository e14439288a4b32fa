"""The link over Wi-Fi. Only a board with a radio is given this."""
