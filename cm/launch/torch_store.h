/* A client of the TCPStore that torchrun's agent serves at MASTER_ADDR and MASTER_PORT. */
#ifndef PLAIT_CM_LAUNCH_TORCH_STORE_H
#define PLAIT_CM_LAUNCH_TORCH_STORE_H

#include "lib/base/settings.h"

/* It connects at first use. `settings` must last until the courier is closed. */
plait_status torch_store_open(const struct settings *settings, struct courier *out);

#endif
