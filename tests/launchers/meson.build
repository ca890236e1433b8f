launched_rank = executable('rank', 'rank.c', dependencies: plait_dependency)

# As built where PMIx's headers are missing: this object comes before the archive's.
rank_without_pmix = executable('rank-without-pmix', 'rank.c', pmix_absent, dependencies: internal_dependency)

localhost_library = shared_module('localhost', 'localhost.c', override_options: ['b_sanitize=none'])

test('environments', find_program('environments.sh'), args: [launched_rank, rank_without_pmix], suite: 'unit',
  timeout: 120)
foreach launcher : ['mpirun', 'srun', 'torchrun']
  test(launcher, find_program(launcher + '.sh'),
    args: [launched_rank, rank_without_pmix, localhost_library, plait_command, observed_rank], suite: 'launchers', timeout: 600)
endforeach
