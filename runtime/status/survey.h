/* The asking of a whole job: first any rank, for where the others are, and then each of them. A state machine
 * that is handed its clock and its datagrams. */
#ifndef PLAIT_RUNTIME_STATUS_SURVEY_H
#define PLAIT_RUNTIME_STATUS_SURVEY_H

#include "runtime/status/wire.h"

enum {
    ENTRANCES_MAX = 64
};

enum presence {
    PRESENCE_UNKNOWN,
    PRESENCE_ANSWERED,
    PRESENCE_SILENT,
    PRESENCE_EXITED /* Its host says that its port is closed. */
};

/* The question that is out. */
struct errand {
    enum topic topic;
    uint64_t first;
    uint64_t since; /* When it was first sent, or 0. */
    uint64_t due;
};

struct respondent {
    struct place place;
    enum presence presence;
    struct errand errand;
    uint32_t pid;
    uint32_t waiters;
    uint64_t counters[COUNTERS];
    struct plight *plights;
    size_t plight_count;
};

struct survey {
    /* The caller fills in these, and zeroes the rest. */
    char token[SETTING_TEXT_MAX];
    uint64_t job_id; /* 0 takes the job that answers first. */
    uint64_t salt;   /* Random, so that no stranger can pose as a rank. */
    uint64_t patience;
    struct sockaddr_in6 entrances[ENTRANCES_MAX];
    size_t entrance_count;
    void (*transmit)(void *user, const struct place *to, const struct question *question);
    void *user;

    bool is_closed[ENTRANCES_MAX];
    struct errand errand; /* For the places. */
    struct respondent *ranks;
    uint32_t size;
    uint32_t finished;
    uint32_t cursor;
    plait_status status; /* With its text in plait_last_error. */
};

/* Sends a few of the questions that are due. Call it after each datagram, and every few milliseconds. */
void survey_tick(struct survey *survey, uint64_t now);
void survey_hear(struct survey *survey, const void *datagram, size_t bytes);
void survey_hear_bounce(struct survey *survey, uint64_t nonce);
bool survey_is_over(const struct survey *survey);
void survey_free(struct survey *survey);

#endif
