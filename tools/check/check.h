/* `plait check`. */
#ifndef PLAIT_TOOLS_CHECK_CHECK_H
#define PLAIT_TOOLS_CHECK_CHECK_H

int check_main(int argc, char **argv, const void *context);

#endif
