"""rosserial framing, the session with a board, and the board's messages."""
