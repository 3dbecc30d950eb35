connect_sources = files(
  'pst-connector.c',
  'pst-database.c',
  'pst-source.c',
)

connect_deps = [core_dep]

connect_lib = static_library('pst-connect', connect_sources, dependencies: connect_deps)
connect_dep = declare_dependency(link_with: connect_lib, dependencies: connect_deps)
