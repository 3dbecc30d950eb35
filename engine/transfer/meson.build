transfer_sources = files(
  'pst-budget.c',
  'pst-byte-copy.c',
  'pst-copy.c',
  'pst-endpoint.c',
  'pst-file-set.c',
  'pst-file-sink.c',
  'pst-file-source.c',
  'pst-file-target.c',
  'pst-folder.c',
  'pst-infer.c',
  'pst-mapping.c',
  'pst-origin.c',
  'pst-path-columns.c',
  'pst-pipe.c',
  'pst-plan.c',
  'pst-preview.c',
  'pst-ring-choose.c',
  'pst-ring-order.c',
  'pst-ring.c',
  'pst-table-chunk.c',
  'pst-table-feed.c',
  'pst-table-match.c',
  'pst-table-merge.c',
  'pst-table-prune.c',
  'pst-table-publish.c',
  'pst-table-sift.c',
  'pst-table-sql.c',
  'pst-table-stage.c',
  'pst-table-target.c',
  'pst-uploader.c',
)

transfer_deps = [connect_dep, formats_dep]

transfer_lib = static_library('pst-transfer', transfer_sources, dependencies: transfer_deps)
transfer_dep = declare_dependency(link_with: transfer_lib, dependencies: transfer_deps)
