/* `plait bench overlay`: the algorithms that learn, beside fixed ones, on simulated uneven links. */
#ifndef PLAIT_BENCH_OVERLAY_OVERLAY_H
#define PLAIT_BENCH_OVERLAY_OVERLAY_H

int overlay_bench_main(int argc, char **argv, const void *context);

#endif
