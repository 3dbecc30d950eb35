glib_for_tsan = static_library(
  'glib-for-tsan',
  'glib-for-tsan.c',
  c_args: '-fno-sanitize=thread',
  dependencies: base_dep,
)

test(
  'sanitizers/test-glib-for-tsan',
  executable('test-glib-for-tsan', 'test-glib-for-tsan.c', link_with: glib_for_tsan, dependencies: base_dep),
  protocol: 'tap',
  args: ['--tap'],
)
