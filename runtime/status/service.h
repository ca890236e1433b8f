/* What lets a real process be asked from outside: its desks, their cards, and the sockets. */
#ifndef PLAIT_RUNTIME_STATUS_SERVICE_H
#define PLAIT_RUNTIME_STATUS_SERVICE_H

#include "runtime/driver.h"

/* The caller holds the lock for all of these. */

/* A failure only earns a warning, since the job can run without being asked. */
void service_open(const plait_group *world);

/* Call it before the last group of a roster is closed. */
void service_close(const plait_group *group);

/* Answers, by the socket that it came in by, a datagram of which desk_is_question holds. */
void service_answer(struct driver *driver, int socket, const void *question,
                    const struct sockaddr_in6 *asker);

/* In a forked child, which must not pass for a rank. */
void service_abandon(struct driver *driver);

#endif
