/* The parts of the target for streams of bytes. */
#ifndef PLAIT_TESTS_FUZZ_STREAMS_H
#define PLAIT_TESTS_FUZZ_STREAMS_H

void fuzz_tcp_channel(void);
void fuzz_rendezvous_root(void);
void fuzz_rendezvous_rank(void);

#endif
