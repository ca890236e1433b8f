/* plait trace: joins the files that a job's processes wrote under PLAIT_TRACE. */
#ifndef PLAIT_TOOLS_TRACE_TRACE_H
#define PLAIT_TOOLS_TRACE_TRACE_H

int trace_main(int argc, char **argv, const void *context);

#endif
