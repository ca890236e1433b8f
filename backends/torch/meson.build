# What pip installs. Python loads the library through ctypes, so one wheel serves every Python and PyTorch.
python = import('python').find_installation(pure: true)

install_subdir('plait', install_dir: python.get_install_dir(), install_tag: 'python-runtime',
  exclude_directories: ['__pycache__', 'torch/__pycache__'])

alias_target('wheel',
  shared_module('plait', link_whole: internal_library, link_args: plait_link_args, link_depends: version_script,
    dependencies: library_dependencies,
    install: true, install_dir: python.get_install_dir() / 'plait', install_tag: 'python-runtime'),
  executable('plait', command_main, dependencies: command_dependency,
    install: true, install_tag: 'python-runtime'))
