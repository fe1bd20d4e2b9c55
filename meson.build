project(
  'fwpy',
  'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.2',
  default_options: ['buildtype=release', 'c_std=c11', 'warning_level=2'],
)

subdir('src/fwcore/c')

if get_option('python')
  add_languages('cython', native: false)
  python = import('python').find_installation(pure: false)
  python.extension_module(
    '_kernels',
    'src/fwcore/_kernels.pyx',
    dependencies: kernels,
    subdir: 'fwcore',
    install: true,
  )
  install_subdir(
    'src/fwcore',
    install_dir: python.get_install_dir(),
    exclude_directories: ['c'],
    exclude_files: ['_kernels.pyx'],
    install_tag: 'python-runtime',
  )
  install_subdir('src/fwpy', install_dir: python.get_install_dir(), install_tag: 'python-runtime')
  install_subdir(
    'examples',
    install_dir: python.get_install_dir() / 'fwpy' / 'example-files',
    strip_directory: true,
    exclude_directories: ['c'],
    install_tag: 'python-runtime',
  )
endif
