/* What is counted for the process and for each group. docs/api.md explains each. */
#ifndef PLAIT_QP_COUNTERS_H
#define PLAIT_QP_COUNTERS_H

enum counter_kind {
    TOTAL, /* It only rises. */
    LEVEL
};

#define COUNTER_LIST(ENTRY)                                                                                  \
    ENTRY(QPS, "qps", LEVEL, "QPs in use.")                                                                  \
    ENTRY(PEAK_QPS, "peak_qps", LEVEL, "The most QPs that have been in use at once.")                        \
    ENTRY(QP_BUDGET, "qp_budget", LEVEL, "The most QPs that there can be.")                                  \
    ENTRY(CONNECTS, "connects", TOTAL, "Connections made.")                                                  \
    ENTRY(EVICTIONS, "evictions", TOTAL, "Connections closed to make room.")                                 \
    ENTRY(QP_WAITS, "qp_waits", TOTAL, "Connections that had to wait for a QP.")                             \
    ENTRY(PATHS, "paths", LEVEL, "Extra paths in use.")                                                      \
    ENTRY(REDRAWS, "redraws", TOTAL, "Paths closed to be drawn again.")                                      \
    ENTRY(FALLBACKS, "fallbacks", TOTAL, "Times that datagrams took the place of RC.")                       \
    ENTRY(BREAKS, "breaks", TOTAL, "Connections that failed.")                                               \
    ENTRY(REPLAYS, "replays", TOTAL, "Packets sent again after a connection ended.")                         \
    ENTRY(RESENT, "resent", TOTAL, "Datagrams sent again after a loss.")                                     \
    ENTRY(BYTES_SENT, "bytes_sent", TOTAL, "Payload sent.")                                                  \
    ENTRY(BYTES_RECEIVED, "bytes_received", TOTAL, "Payload received.")                                      \
    ENTRY(ZERO_COPY_BYTES, "zero_copy_bytes", TOTAL, "Payload moved without a copy.")                        \
    ENTRY(BUFFER_BYTES, "buffer_bytes", LEVEL, "Memory in the buffers of the links.")                        \
    ENTRY(DROPPED, "dropped", TOTAL, "Strangers, duplicates and stale datagrams.")

#define COUNTER_ENUMERATOR(name, text, kind, meaning) COUNTER_##name,

enum counter {
    COUNTER_LIST(COUNTER_ENUMERATOR) COUNTERS
};

#endif
