"""Usage: stranger.py HOST:PORT TOKEN

Checks that a rank answers only a whole question with its token, and with no more bytes than it was sent.
"""

import socket
import struct
import sys

QUESTION_BYTES = 1152
TOPICS = 3


def question(nonce: int, token: bytes, topic: int = 0, job: int = 0) -> bytes:
    return struct.pack("<8sQQQI256s", b"PLAITASK", nonce, job, 0, topic, token).ljust(QUESTION_BYTES, b"\0")


def main(address: str, token: bytes) -> None:
    host, _, port = address.rpartition(":")
    whole = question(0, token)
    wrong_tokens = (b"", token[:-1], token + b"0", token + b"\0x")
    ignored = [whole[:-1], whole[:300], whole + b"\0", b"", question(0, token, job=1)]

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        asker.settimeout(60)
        asker.connect((host, int(port)))
        for datagram in [*ignored, *(question(0, wrong) for wrong in wrong_tokens)]:
            asker.send(datagram)

        # Answers keep their order, so one to any of those would come first.
        for topic in range(TOPICS + 1):
            asker.send(question(1 + topic, token, topic))
            answer = asker.recv(65536)
            assert struct.unpack_from("<8sIIQ", answer) == (b"PLAITANS", 1, topic, 1 + topic)
            assert len(answer) <= QUESTION_BYTES and token not in answer


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2].encode())
