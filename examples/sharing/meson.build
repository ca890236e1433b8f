sharing_example = executable('sharing', 'dataset.c', 'main.c', 'model.c', 'options.c',
  dependencies: [plait_dependency, dependency('zlib'), cc.find_library('m')])
