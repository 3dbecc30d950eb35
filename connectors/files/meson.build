connectors_sources += files(
  'pst-files.c',
  'pst-local-store.c',
  'pst-local-upload.c',
  'pst-stream-store.c',
)
