/* `plait bench`. */
#ifndef PLAIT_BENCH_BENCH_H
#define PLAIT_BENCH_BENCH_H

int bench_main(int argc, char **argv, const void *context);

#endif
