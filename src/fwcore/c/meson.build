compiler = meson.get_compiler('c')
libm = compiler.find_library('m', required: false)

if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mavx512vnni']
  targets = {'baseline': [], 'avx2': avx2, 'avx512': avx2 + avx512}
elif host_machine.cpu_family() == 'aarch64'
  targets = {'neon': []}
else
  error('fwcore needs x86-64 or aarch64')
endif

# Neither flag changes the floating-point mode of the host process, as fast-math would.
flags = ['-ffp-contract=fast', '-fno-math-errno']
if compiler.get_id() == 'clang-cl'
  flags = ['/clang:' + flags[0], '/clang:' + flags[1]]
endif
# Strict C11 hides madvise.
flags += ['-D_DEFAULT_SOURCE']

vector_sources = files(
  'chi2.c',
  'enlarge.c',
  'fourier.c',
  'gabor.c',
  'hinge.c',
  'knn.c',
  'margin.c',
  'moments.c',
  'network.c',
  'patches.c',
  'rings.c',
  'shortlist.c',
  'shrink.c',
  'table.c',
  'threshold.c',
  'wavelet.c',
)
plain_sources = files(
  'layers.c',
  'measures.c',
  'outlines.c',
  'runs.c',
  'select.c',
  'sieve.c',
  'trace.c',
)

tables = []
foreach target, instructions : targets
  tables += static_library(
    'fwcore_' + target,
    vector_sources,
    c_args: flags + instructions + ['-DFW_TARGET=' + target],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

if get_option('python')
  kernels = declare_dependency(
    link_with: static_library(
      'fwcore',
      plain_sources,
      c_args: flags,
      link_with: tables,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ),
    include_directories: '.',
    dependencies: libm,
  )
else
  fwcore = shared_library(
    'fwcore',
    plain_sources,
    c_args: flags + ['-DFW_BUILDING_SHARED'],
    link_whole: tables,
    dependencies: libm,
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    install: true,
  )
  install_headers('fwcore.h')
  import('pkgconfig').generate(
    fwcore,
    description: 'Texture, distance and ink kernels for scanned pages',
  )
endif
