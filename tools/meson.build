command_sources = files(
  'command.c',
  'flags.c',
  'json.c',
  'matrix.c',
  'progress.c',
  'text.c',
  'check/blame.c',
  'check/check.c',
  'check/finding.c',
  'check/inventory.c',
  'check/member.c',
  'check/probe.c',
  'check/prober.c',
  'check/record.c',
  'check/report.c',
  'check/rounds.c',
  'check/schedule.c',
  'check/trouble.c',
  'check/verdict.c',
  'check/wording.c',
  'info/environment.c',
  'info/facts.c',
  'info/info.c',
  'info/print.c',
  'plan/command.c',
  'plan/fields.c',
  'plan/file.c',
  'plan/report.c',
  'run/children.c',
  'run/job.c',
  'run/keeper.c',
  'run/run.c',
  'run/signals.c',
  'run/spawn.c',
  'status/jobs.c',
  'status/print.c',
  'status/status.c',
  'trace/cast.c',
  'trace/parts.c',
  'trace/timeline.c',
  'trace/trace.c',
)
command_main = files('main.c')

# Linked statically: benchmarks may reach below the public API, and the command runs from any prefix.
command_needs = [internal_dependency, cluster_dependency, dependency('jansson')]
command_library = static_library('plait-command', command_sources, bench_sources, dependencies: command_needs)
command_dependency = declare_dependency(link_with: command_library, dependencies: command_needs)

plait_command = executable('plait', command_main, dependencies: command_dependency, install: true)

if meson.can_run_host_binaries() and not get_option('wheel')
  man_page = custom_target(output: 'plait.1', command: [find_program('python3'), files('man_page.py'), plait_command],
    capture: true, install: true, install_dir: get_option('mandir') / 'man1')
endif
