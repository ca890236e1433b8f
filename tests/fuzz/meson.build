# They link only with clang and its sanitizers, as scripts/fuzz builds them.
fuzz_library = static_library('fuzz', 'input.c', 'job.c', 'rendezvous.c', 'status.c', 'tcp.c',
  dependencies: cluster_dependency, build_by_default: false)

foreach name : ['packets', 'control', 'streams', 'settings']
  executable('fuzz_' + name, 'fuzz_' + name + '.c', link_with: fuzz_library, dependencies: cluster_dependency,
    link_args: ['-fsanitize=fuzzer'] + (name == 'streams' ? ['-Wl,--wrap=dial'] : []), build_by_default: false)
endforeach

executable('fuzz_launchers', 'fuzz_launchers.c', '../../backends/nccl/log.c', '../../backends/nccl/settings.c',
  link_with: fuzz_library, dependencies: cluster_dependency, link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=dial'],
  build_by_default: false)
